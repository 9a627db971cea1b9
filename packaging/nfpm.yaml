# The Debian package. packaging/dist fills dist/stage and sets the variables.
name: rouse
version: ${VERSION}
arch: ${ARCH}
platform: linux
section: utils
priority: optional
maintainer: The rouse authors
homepage: https://github.com/rouse/rouse
license: MIT
description: |
  wake AI agents on a schedule
  rouse puts a prompt in an agent's inbox at a set time, and sends the answer
  to whoever asked for it. The package starts no service: run "rouse init" and
  then "rouse service" as the user who is to own the agents.
recommends:
  - bubblewrap
  - ca-certificates
contents:
  - {src: dist/stage/rouse, dst: /usr/bin/rouse}
  - {src: dist/stage/completions/rouse.bash, dst: /usr/share/bash-completion/completions/rouse}
  - {src: dist/stage/completions/_rouse, dst: /usr/share/zsh/vendor-completions/_rouse}
  - {src: dist/stage/completions/rouse.fish, dst: /usr/share/fish/vendor_completions.d/rouse.fish}
  - {src: dist/stage/LICENSE, dst: /usr/share/doc/rouse/copyright}
  - {src: dist/stage/THIRD_PARTY_LICENSES, dst: /usr/share/doc/rouse/THIRD_PARTY_LICENSES}
  - {src: dist/stage/README.md, dst: /usr/share/doc/rouse/README.md}
  - {src: dist/stage/CHANGELOG.md, dst: /usr/share/doc/rouse/CHANGELOG.md}
  - {src: dist/stage/docs, dst: /usr/share/doc/rouse/docs, type: tree}
  - {src: dist/stage/examples, dst: /usr/share/doc/rouse/examples, type: tree}
