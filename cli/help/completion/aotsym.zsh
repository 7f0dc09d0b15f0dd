#compdef aotsym
# Completion of aotsym for zsh. The command itself lists the candidates.

_aotsym() {
  local -a lines candidates
  lines=("${(@f)$(${(Q)~words[1]} completion --candidates -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  case $lines[1] in
    files) compset -P '--*='; _files ;;
    folders) compset -P '--*='; _files -/ ;;
    *)
      candidates=(${${${lines[2,-1]//:/\\:}%$'\t'}/$'\t'/:})
      _describe aotsym candidates ;;
  esac
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _aotsym "$@"
else
  compdef _aotsym aotsym
fi
