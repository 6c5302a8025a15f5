#compdef postern
# Completion for postern, which says itself what can come next.
_postern() {
  local -a offers
  offers=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  offers=(${offers%$'\t'})
  offers=(${offers/$'\t'/:})
  if (($#offers)); then _describe postern offers; else _files; fi
}

if [[ $funcstack[1] == _postern ]]; then _postern; else compdef _postern postern; fi
