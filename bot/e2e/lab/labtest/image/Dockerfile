ARG BASE
FROM $BASE
COPY root/ /
RUN sh /usr/local/lib/lab/setup.sh
ENV container=docker
STOPSIGNAL SIGRTMIN+3
CMD ["sh", "/usr/local/lib/lab/boot.sh"]
