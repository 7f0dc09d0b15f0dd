# Completion of aotsym for bash. The command itself lists the candidates.

_aotsym() {
  # bash also breaks words at = and :, and replaces only what follows the last of those.
  local line=${COMP_LINE:0:COMP_POINT} typed=$2 words=() lines=() candidate
  # shellcheck disable=SC2162 # a backslash keeps a space in its word
  read -a words <<<"$line"
  [[ $line == *[^\\]' ' ]] && words+=('')
  local kept=${words[-1]%"$typed"}

  mapfile -t lines < <("${1/#\~/$HOME}" completion --candidates -- "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case ${lines[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
  for candidate in "${lines[@]:1}"; do
    candidate=${candidate%%$'\t'*}
    COMPREPLY+=("${candidate#"$kept"}")
  done
}

complete -F _aotsym aotsym
