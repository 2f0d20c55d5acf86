import { ROOMY } from './layout';

/** The control client rests in this session, so that it views and sizes no agent's window. */
export const CONTROL_SESSION = '(genie)';

const PANE_COLOR = '#{?#{@genie-color},fg=#{@genie-color},default}';

/** The server's whole configuration. `-q` marks options that the oldest supported tmux lacks. */
export const CONFIG = `# Genie writes this file whenever it starts its tmux server.
set -s escape-time 10
set -s focus-events on
set -s extended-keys on
set -sa terminal-features 'xterm*:extkeys'
if -F '#{==:#{default-terminal},screen}' 'set -s default-terminal screen-256color'

set -g mouse on
set -g history-limit 50000
set -g update-environment ''
set -g default-size ${ROOMY.width}x${ROOMY.height}
set -g renumber-windows on
set -g status-style 'bg=colour236,fg=colour252'
set -g status-left ' #{session_name}  '
set -g status-left-length 70
set -g status-right 'Detach: #{?#{m/r:^(tmux|screen),#{client_termname}},Ctrl-b ,}Ctrl-b d '

set -wg remain-on-exit on
set -wgq remain-on-exit-format ''
set -wg automatic-rename off
set -wg aggressive-resize on
set -wg window-status-current-style reverse
set -wg pane-border-format '#{?pane_active,#[reverse],} #{@genie-title} '
set -wg pane-border-style '${PANE_COLOR}'
set -wg pane-active-border-style '${PANE_COLOR}'

# Control mode announces no death, but it does announce a rename, if that happens outside the hook.
set-hook -g pane-died {
  if -F '#{N/s:${CONTROL_SESSION}}' { run-shell -bC "rename-window -t '=${CONTROL_SESSION}:' control" }
}

# With no panes and no controller, there is nothing to wait for.
set-hook -g client-detached {
  if -F '#{==:#{S:#{session_name}#{session_attached}},${CONTROL_SESSION}0}' kill-server
}
`;
