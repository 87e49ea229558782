# `packer init` finds a release by these file names. x5.0 is the plugin protocol's version.
version: 2
project_name: packer-plugin-salt

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}_x5.0_{{ .Os }}_{{ .Arch }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags:
      - -s -w
      - -X {{ .ModulePath }}/version.Version={{ .Version }}
      - -X {{ .ModulePath }}/version.VersionPrerelease=
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_x5.0_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
    # The binary alone.
    files: [none*]

checksum:
  name_template: "{{ .ProjectName }}_v{{ .Version }}_SHA256SUMS"

release:
  github:
    owner: packerpluginsalt
    name: packer-plugin-salt

snapshot:
  version_template: "{{ .Env.SNAPSHOT_VERSION }}"
