# Bash completion for oddline. It reads the program's own help, so it knows every command and option.

_oddline() {
  local word=${COMP_WORDS[COMP_CWORD]} command=() help names
  ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]] && command=("${COMP_WORDS[1]}")
  help=$("${COMP_WORDS[0]}" "${command[@]}" --help 2>/dev/null)
  if [[ $word == -* ]]; then
    names=$(awk '/^  -/ { print $1 }' <<<"$help" | grep -oE -- '--[a-z0-9-]+')
  elif ((COMP_CWORD == 1)); then
    names=$(awk '/^Subcommands:/ { listed = 1 } listed && /^  [a-z]/ { print $1 }' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$names" -- "$word")
}

complete -o default -F _oddline oddline
