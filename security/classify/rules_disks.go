package classify

import "strings"

const lvmReportOptions = `-a|--all -o|--options= -O|--sort= -S|--select= --units= --noheadings|--no-headings --nosuffix --separator= --reportformat= --segments
	-v|--verbose -m|--maps -C|--columns -c|--colon -s|--short --readonly`

// Tools that read mounts or devices are trusted: a sandbox's own mounts, and
// its lack of capabilities, would change their answers.
func diskRules() family {
	return family{
		"df":                  harmless(ProfileQuery),
		"lsblk lsscsi":        harmless(ProfileTrusted),
		"findmnt":             {judge: func(c *call) { c.parse("-F|--tab-file< -o|--output= -t|--types=" + lenient + gnu) }, profile: ProfileTrusted},
		"blkid":               query(ProfileTrusted, "-o|--output= -s|--match-tag= -t|--match-token= -L|--label= -U|--uuid= -p|--probe -i -l -k"),
		"mount":               getter(ProfileTrusted, "-l|--show-labels -t|--types= -v", 0, ReasonSystem),
		"swapon":              getter(ProfileTrusted, "-s|--summary --show? --noheadings --raw --bytes", 0, ReasonSystem),
		"zramctl":             getter(ProfileTrusted, "--output-all --raw --bytes", 0, ReasonSystem),
		"losetup":             getter(ProfileTrusted, "-a|--all -l|--list -J|--json", 0, ReasonSystem),
		"sfdisk":              lister(ProfileTrusted, "-l|--list -d|--dump -J|--json -F|--list-free -V|--verify --bytes -o=", "-l -d -J -F", ReasonSystem),
		"partx":               lister(ProfileTrusted, "-s|--show -l|--list -b -g -o=", "-s -l", ReasonSystem),
		"fstrim":              lister(ProfileTrusted, "-n|--dry-run -a|--all -A|--fstab -v|--verbose", "-n", ReasonSystem),
		"multipath":           lister(ProfileTrusted, "-l -v=", "-l", ReasonSystem),
		"exportfs":            getter(ProfileTrusted, "-v -s", 0, ReasonAccess),
		"showmount rpcinfo":   {judge: func(c *call) { c.checkHosts(c.parse("-e -a -p -s").operands) }, profile: ProfileQuery},
		"filefrag e2freefrag": query(ProfileTrusted, "-v -e -k"),
		"fdisk gdisk":         lister(ProfileTrusted, "-l|--list -u? --bytes -o=", "-l", ReasonSystem),
		"sgdisk":              lister(ProfileTrusted, "-p|--print -i|--info=", "-p -i", ReasonSystem),
		"parted":              {judge: parted, profile: ProfileTrusted},
		"pvs vgs lvs pvdisplay vgdisplay lvdisplay": query(ProfileTrusted, lvmReportOptions),
		"pvscan vgscan lvscan lvmdiskscan":          query(ProfileTrusted, "-v"),
		"lvm":                                       verbs{options: lvmReportOptions, reads: "pvs vgs lvs pvdisplay vgdisplay lvdisplay fullreport version", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"dmsetup":                                   verbs{options: "--tree -c", reads: "ls info status deps", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"smartctl":                                  {judge: smartctl, profile: ProfileTrusted},
		"nvme":                                      verbs{options: "-o|--output-format= -H -v", reads: "list smart-log id-ctrl id-ns error-log list-subsys", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"hdparm":                                    query(ProfileTrusted, "-I -i -C -g"),
		"mdadm":                                     lister(ProfileTrusted, "-D|--detail -E|--examine -Q|--query -s|--scan -b|--brief -v", "-D -E -Q", ReasonSystem),
		"tune2fs":                                   lister(ProfileTrusted, "-l", "-l", ReasonSystem),
		"dumpe2fs":                                  query(ProfileTrusted, "-h"),
		"blockdev":                                  query(ProfileTrusted, "--getsize64 --getsz --getro --getss --getbsz --getra --report"),
		"xfs_info":                                  query(ProfileTrusted, ""),
		"quota repquota":                            query(ProfileTrusted, "-a -u -g -s -v"),
		"nfsstat":                                   query(ProfileQuery, "-c -s -m"),
		"cryptsetup":                                verbs{options: "-v", reads: "status isLuks luksUUID", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"zpool": verbs{
			options: "-v -x -H -p -P -L -l -q -w -r -y -s -t -D -T= -o=", reads: "status list iostat get history",
			asks: map[Reason]string{ReasonDelete: "destroy"}, otherwise: ReasonSystem,
		}.rule(ProfileTrusted),
		"zfs": verbs{
			options: "-r -H -p -t= -o= -s= -S= -d=", reads: "list get version",
			asks: map[Reason]string{ReasonDelete: "destroy rollback"}, otherwise: ReasonSystem,
		}.rule(ProfileTrusted),
		"btrfs": verbs{
			options: "-h -T -s -p -a -t -q -u -b -g -m -d",
			reads: `filesystem:show filesystem:df filesystem:usage filesystem:du fi:show fi:df fi:usage fi:du dev:stats dev:usage
				sub:list sub:show qgroup:show subvolume:list subvolume:show
				device:stats device:usage scrub:status balance:status`, otherwise: ReasonSystem,
		}.rule(ProfileTrusted),
		"umount swapoff mkswap fsck e2fsck xfs_repair resize2fs xfs_growfs growpart partprobe cfdisk badblocks sync": asks(ReasonSystem),
		"pvcreate vgcreate lvcreate lvextend lvresize vgextend pvresize lvchange vgchange pvmove":                    asks(ReasonSystem),
		"lvremove vgremove pvremove lvreduce vgreduce":                                                               asks(ReasonDelete),
		"mkfs mke2fs mkdosfs mkntfs": refused("It formats a disk, which erases everything on it."),
		"wipefs blkdiscard":          refused("It erases what makes a disk readable."),
	}
}

func parted(c *call) {
	// Without a command or -l, it takes commands from its input.
	a := c.parse("-l|--list -s|--script -m|--machine -j|--json")
	if len(a.operands) > 0 || !a.has("-l") {
		verbs{reads: "*:print:$ *:print:free:$ *:print:all:$ *:unit:*:print:$ *:unit:*:print:free:$", otherwise: ReasonSystem}.judge(c, a.operands)
	}
}

func smartctl(c *call) {
	a := c.parse(`-a|--all -x|--xall -H|--health -i|--info -A|--attributes -c|--capabilities -j|--json -d|--device= -n|--nocheck= -l|--log=
		--scan --scan-open -t|--test=!system -s=!system`)
	// A log's name followed by values sets them.
	if strings.Contains(strings.Join(a.values("-l"), ""), ",") {
		c.changes(ReasonSystem)
	}
}
