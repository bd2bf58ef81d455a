# shellcheck shell=bash
# The release workflow's lints, and the command and its libraries type-checked for Windows.
need actionlint
need shellcheck
actionlint .github/workflows/release.yml

# conda-forge's Windows library asks for a Windows host, which checking does not need.
windows="$CI_TOOLS/rust-windows"
if [[ ! -d $windows/lib/rustlib/x86_64-pc-windows-msvc ]]; then
    micromamba create --quiet --yes --prefix "$windows" --channel conda-forge rust=1.96.0
    micromamba install --quiet --yes --prefix "$windows" --channel conda-forge --no-deps \
        rust-std-x86_64-pc-windows-msvc=1.96.0
fi
# Nothing is linked, so dependencies' C and C++ is not compiled, and their archives are empty.
cat >"$windows/empty-archive" <<'SCRIPT'
#!/bin/sh
for argument; do case $argument in -out:*) : >"${argument#-out:}" ;; esac; done
SCRIPT
chmod +x "$windows/empty-archive"
PATH="$windows/bin:$PATH" CC_x86_64_pc_windows_msvc=true CXX_x86_64_pc_windows_msvc=true \
    AR_x86_64_pc_windows_msvc="$windows/empty-archive" \
    cargo check --locked --package conduct-cli --target x86_64-pc-windows-msvc \
    --target-dir target/windows
