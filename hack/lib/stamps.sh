# Content hashes and stamps, by which a step whose inputs are unchanged is skipped.

# content_hash SALT PATH...: names and contents only, so that two checkouts of one commit agree.
content_hash() {
  {
    echo "$1"
    find -L "${@:2}" -name __pycache__ -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
  } | sha256sum | cut -c1-16
}

stamped() { [[ -f $1 && $(<"$1") == "$2" ]]; }
stamp() { mkdir -p "${1%/*}" && echo "$2" >"$1"; }
