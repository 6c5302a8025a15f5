# Completion for postern, which says itself what can come next.
_postern() {
  local rest=${COMP_LINE:0:COMP_POINT} piece offer i
  local -a words=()
  # Bash also splits words at ":" and "=". Join those pieces again.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    piece=${COMP_WORDS[i]}
    ((i < COMP_CWORD)) || piece=${rest#"${rest%%[![:space:]]*}"}
    if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then words+=("$piece"); else words[-1]+=$piece; fi
    rest=${rest#*"$piece"}
  done
  COMPREPLY=()
  while IFS=$'\t' read -r offer _; do
    COMPREPLY+=("${offer#*=}")
  done < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _postern postern
