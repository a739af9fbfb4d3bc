# scripts/dist sets ARCH, VERSION and STAGE.
name: reelin
arch: ${ARCH}
version: ${VERSION}
section: video
maintainer: The reelin authors <reelin@example.org>
description: Turns crawlers into a video library with no duplicates
license: MIT
# 7 is the epoch of Debian's and Ubuntu's ffmpeg packages.
depends: [adduser, ca-certificates, "ffmpeg (>= 7:5.1)", postgresql (>= 14), python3]
recommends: [python3-bs4, python3-lxml, python3-requests]
suggests: [chromium, clamav-daemon]
umask: 0o022
contents:
  - { src: "${STAGE}/reelin", dst: /usr/bin/reelin, expand: true }
  - { src: packaging/reelin.service, dst: /usr/lib/systemd/system/reelin.service }
  - { src: packaging/reelin.env, dst: /etc/default/reelin, type: config|noreplace, file_info: { mode: 0640 } }
  - { src: LICENSE, dst: /usr/share/doc/reelin/copyright }
  - { src: README.md, dst: /usr/share/doc/reelin/README.md }
  - { src: docs, dst: /usr/share/doc/reelin/docs, type: tree }
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
