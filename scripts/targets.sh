# shellcheck shell=bash disable=SC2034,SC2154
# Builds for a Rust target, and installs what that takes. Sourced after install.sh.

host=$(rustc --print host-tuple)
OLDEST_GLIBC=2.28

# Zig is the C compiler and the linker for every Linux target, since it carries musl and old versions of glibc.
need_zig() {
  local prefix=$tools/zig
  if [[ ! -x $prefix/bin/cargo-zigbuild ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv python
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install -q --disable-pip-version-check cargo-zigbuild==0.24.1 ziglang==0.15.2
  fi
  export CARGO_ZIGBUILD_PYTHON_PATH=$prefix/bin/python
}

# build_std TARGET SYSROOT: for machines where rustup cannot fetch a target's standard library.
build_std() {
  local source=$tools/conda/rust-src work=$2/work
  [[ -d $source ]] || micromamba create -q -y -p "$source" -c conda-forge "rust-src=$(rustc --version | cut -d ' ' -f 2)"
  rm -rf "$2"
  cargo init --quiet --lib --vcs none --name empty "$work"
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source/lib/rustlib/src/rust/library \
    cargo build --quiet --release -Zbuild-std=std,test --target "$1" --manifest-path "$work/Cargo.toml" --target-dir "$work/target"
  mkdir -p "$2/lib/rustlib/$1"
  mv "$work/target/$1/release/deps" "$2/lib/rustlib/$1/lib"
  rm -r "$work"
}

# use_target TARGET: prepares for cargo_for_target, and sets $target, $rustflags, $built and a program's $extension.
use_target() {
  target=$1
  rustflags=
  built=${CARGO_TARGET_DIR:-target}/$target
  extension=
  [[ $target != *-windows-* ]] || extension=.exe
  [[ $target != *-linux-* ]] || need_zig
  local sysroot
  sysroot=$tools/std/$(rustc --version | cut -d ' ' -f 2)-$target
  [[ -d $(rustc --print target-libdir --target "$target") || -d $sysroot/lib ]] ||
    rustup --quiet target add "$target" || build_std "$target" "$sysroot"
  [[ ! -d $sysroot/lib ]] || rustflags=--sysroot=$sysroot
  # Without this, the program would need the Visual C++ runtime to be installed.
  [[ $target != *-msvc ]] || rustflags+=" -Ctarget-feature=+crt-static"
}

# target_setting NAME: the variable from which cargo takes that setting for the target.
target_setting() { echo "CARGO_TARGET_${target}_$1" | tr 'a-z-' 'A-Z_'; }

# cargo_for_target build|test|install ARGUMENT...
cargo_for_target() {
  local settings=("$(target_setting RUSTFLAGS)=$rustflags")
  # This Zig turns off 512-bit vectors, which libdeflate chooses at run time. The flag adds no need for them.
  [[ $target != x86_64-*-linux-* ]] || settings+=("CFLAGS_${target//-/_}=-mevex512")
  if [[ $target == *-linux-* ]]; then
    env "${settings[@]}" "$tools/zig/bin/cargo-zigbuild" "${1/#build/zigbuild}" --locked --target "${target/%gnu/gnu.$OLDEST_GLIBC}" "${@:2}"
  else
    env "${settings[@]}" cargo "$1" --locked --target "$target" "${@:2}"
  fi
}
