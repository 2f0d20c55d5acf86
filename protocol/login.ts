// The environment variables that belong to one login of the user, and stop working when it ends.

export type Login = Record<string, string>;

/** The variables of each kind change together. An old GH_TOKEN, for one, would hide a new GITHUB_TOKEN. */
export const LOGIN_KINDS: string[][] = [
  ['SSH_AUTH_SOCK', 'SSH_AGENT_PID'],
  ['SSH_ASKPASS', 'SSH_ASKPASS_REQUIRE'],
  ['GIT_ASKPASS'],
  ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY'],
  ['DBUS_SESSION_BUS_ADDRESS'],
  ['KRB5CCNAME'],
  ['GH_TOKEN', 'GITHUB_TOKEN'],
  ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'],
  ['GITLAB_TOKEN'],
];

/** What a person's client sends with each request. An agent's sends nothing. */
export function loginIn(env: NodeJS.ProcessEnv): Login | undefined {
  if (env.GENIE_SESSION || env.GENIE_AGENT_NAME) return undefined;
  // VS Code's helper works only with further variables of its window, which no team or agent inherits.
  const names = LOGIN_KINDS.flat().filter((name) => name !== 'GIT_ASKPASS' || !env.VSCODE_GIT_ASKPASS_MAIN);
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}
