version: "2"

run:
  build-tags: [lab]
  allow-serial-runners: true

formatters:
  enable: [gofmt]

linters:
  default: none
  enable:
    - depguard
    - errcheck
    - errorlint
    - forbidigo
    - funlen
    - govet
    - ineffassign
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(exec\.Command(Context)?|os\.StartProcess|syscall\.(Exec|ForkExec))$
          msg: only runner, pluginhost and sandbox start processes
    funlen:
      lines: 80
      statements: -1
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      # Many errors are whole sentences, written for the person in the chat.
      checks: [all, -ST1005, -ST1000, -QF1008]
    depguard:
      rules:
        security:
          files: ["${config-path}/security/**"]
          deny:
            - {pkg: github.com/pipe-chatops/pipe/bot, desc: security imports nothing else of ours}
            - {pkg: github.com/pipe-chatops/pipe/fuse, desc: security imports nothing else of ours}
            - {pkg: github.com/pipe-chatops/pipe/sdk, desc: security imports nothing else of ours}
            - {pkg: github.com/pipe-chatops/pipe/plugins, desc: security imports nothing else of ours}
        fuse:
          files: ["${config-path}/fuse/**"]
          deny:
            - {pkg: github.com/pipe-chatops/pipe/bot, desc: fuse imports only security}
            - {pkg: github.com/pipe-chatops/pipe/sdk, desc: fuse imports only security}
            - {pkg: github.com/pipe-chatops/pipe/plugins, desc: fuse imports only security}
        sdk-and-plugins:
          files: ["${config-path}/sdk/**", "${config-path}/plugins/**"]
          deny:
            - {pkg: github.com/pipe-chatops/pipe/bot, desc: plugins import only the sdk}
            - {pkg: github.com/pipe-chatops/pipe/fuse, desc: plugins import only the sdk}
            - {pkg: github.com/pipe-chatops/pipe/security, desc: plugins import only the sdk}
        no-plugins-in-the-core:
          files: ["${config-path}/sdk/**", "**/bot/internal/**", "**/bot/cmd/**"]
          deny:
            - {pkg: github.com/pipe-chatops/pipe/plugins, desc: plugins run in their own processes}
        action:
          files: ["**/bot/internal/action/*.go"]
          deny:
            - {pkg: github.com/pipe-chatops/pipe/bot, desc: action imports no sibling}
        gate:
          files: ["**/bot/internal/gate/**", "**/bot/internal/broker/**"]
          deny:
            - {pkg: github.com/pipe-chatops/pipe/bot/internal/chat, desc: the gate does not know its callers}
            - {pkg: github.com/pipe-chatops/pipe/bot/internal/agent, desc: the gate does not know its callers}
            - {pkg: github.com/pipe-chatops/pipe/bot/internal/tools, desc: the gate does not know its callers}
            - {pkg: github.com/pipe-chatops/pipe/bot/internal/pluginhost, desc: the gate does not know its callers}
        telegram:
          files: ["$all", "!**/chat/telegram/*.go"]
          deny: [{pkg: github.com/go-telegram/bot, desc: only chat/telegram speaks to Telegram}]
        slack:
          files: ["$all", "!**/chat/slack/*.go"]
          deny: [{pkg: github.com/slack-go/slack, desc: only chat/slack speaks to Slack}]
        gemini:
          files: ["$all", "!**/llm/gemini/*.go"]
          deny: [{pkg: github.com/google/generative-ai-go, desc: only llm/gemini speaks to Gemini}]
        docker:
          files: ["$all", "!**/runner/docker/*.go"]
          deny: [{pkg: github.com/docker/docker, desc: only runner/docker speaks to Docker}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path: (_test\.go|bot/e2e/|bot/internal/(runner|pluginhost)/|security/sandbox/)
      - linters: [funlen]
        path: _test\.go
