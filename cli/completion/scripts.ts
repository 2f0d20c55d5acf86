/** Each asks `genie completion <shell> -- <words>` at every Tab, so it stays right after an update. */
export const SCRIPTS = {
  // Without mapfile or compopt, which the bash 3.2 of macOS lacks.
  bash: `_genie() {
  local IFS=$'\\n'
  COMPREPLY=($(genie completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1))
}
complete -o default -F _genie genie
`,
  zsh: `#compdef genie
_genie() {
  local -a offered
  offered=(\${(f)"$(genie completion zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#offered )) || { _files; return }
  offered=("\${(@)offered//:/\\\\:}")
  offered=("\${(@)offered/$'\\t'/:}")
  _describe genie offered
}
if [[ $funcstack[1] == _genie ]]; then
  _genie "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _genie genie
fi
`,
  fish: `function __genie_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l offered (genie completion fish -- $words[2..-1] "$current" 2>/dev/null)
  set -q offered[1]; and printf '%s\\n' $offered; or __fish_complete_path "$current"
end
complete -c genie -f -a '(__genie_complete)'
`,
};

export type Shell = keyof typeof SCRIPTS;
