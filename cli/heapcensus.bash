# shellcheck shell=bash
# Completion for heapcensus. The words come from the command's own help, so they never fall behind.

_heapcensus() {
  local command=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} help form words
  help=$("$command" --help 2>/dev/null) || return
  form=$(grep -oE -m 1 -- "^  (-., )?--[a-z]+ [^ ]+" <(grep -E -- "^  (-., )?$before( |,)" <<<"$help" 2>/dev/null))
  COMPREPLY=()
  if [[ $before == -* && -n $form ]]; then
    # A choice among words; for any other value, the shell offers files.
    [[ $form == *"|"* && $form != *%* ]] || return 0
    words=$(tr '|' ' ' <<<"${form##* }")
  elif [[ $word == -* ]]; then
    words=$(sed -n '/^Options/,/^$/p' <<<"$help" | grep -oE -- '--[a-z-]+')
  elif [[ ${COMP_WORDS[1]} == diff || ${COMP_WORDS[1]} == render ]] && ((COMP_CWORD > 1)); then
    return 0
  else
    words=$("$command" list 2>/dev/null | awk 'NR > 1 { print $1 }')
    ((COMP_CWORD > 1)) || words+=" $(awk '/^$/ { on = 0 } on { print $1 } /^Commands/ { on = 1 }' <<<"$help")"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _heapcensus heapcensus
