// The controller's layers, from the top down. A folder imports only from those after it, types included.
export const LAYERS = [
  'app',
  ...['fleet/place', 'fleet/hosts', 'fleet/data'],
  ...['work/language', 'work/review', 'work/wishes', 'work/council', 'work/sessions', 'work/teams'],
  ...['history/usage', 'history/transcripts'],
  ...[
    'agents/supervision',
    'agents/dialogs',
    'agents/messages',
    'agents/launch',
    'agents/approvals',
    'agents/activity',
    'agents/pane',
    'agents/driver',
  ],
  ...['state', 'providers', 'config', 'tmux'],
  ...['system/sandbox', 'system/rpc', 'system/store', 'system/secrets', 'system/git', 'system/processes'],
  ...['entities', 'domain', 'support'],
];
