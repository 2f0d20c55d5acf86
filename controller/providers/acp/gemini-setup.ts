// Gemini CLI runs no hooks over the protocol, so a policy makes it ask. Of its rules, the first with the highest
// priority counts. Genie's policy is in the user's tier, and is loaded first: a question at the lowest priority, and
// a question in the place of each rule that allows. So whatever denied a call still does.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml, stringify } from 'smol-toml';
import type { PermissionMode } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { Fields } from '../../../protocol/fields';
import { asFields, asList, asText } from '../../domain/log-format';
import { isFolder, readIfReadable } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { LaunchRequest } from '../provider';
import type { Setup } from './agents';
import { withGitRestored } from './gemini-git';
import { inSandbox } from './gemini-sandbox';

const SYSTEM_FOLDER =
  process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';
const READERS = [
  'read_file',
  'read_many_files',
  'grep_search',
  'glob',
  'list_directory',
  'google_web_search',
];
const SHELL = 'run_shell_command';
const TOP_PRIORITY = 999;
const OWN_MODES: Record<string, PermissionMode> = { auto_edit: 'acceptEdits', plan: 'plan' };
/** Without a pattern, a question about a command that Gemini CLI deems safe turns into "allow". */
const QUESTION = { decision: 'ask_user', argsPattern: '.' };

const NO_SUBAGENTS = {
  toolName: 'invoke_agent',
  decision: 'deny',
  priority: TOP_PRIORITY,
  denyMessage:
    "Genie can't check a subagent's calls. Do the work yourself, or start another agent with genie.",
};

/** In that mode it loses genie's tools, and what it writes goes to a folder of plans. */
const NO_PLAN_MODE = {
  toolName: 'enter_plan_mode',
  decision: 'deny',
  priority: TOP_PRIORITY,
  denyMessage: 'Genie sets your mode. Make your plan without changing it.',
};

export function geminiSetup(request: LaunchRequest): Setup {
  const { agent, env, folder, trusted, attachments, sandbox } = request;
  const home = env.GEMINI_CLI_HOME ?? env.HOME ?? homedir();
  const [ofUser, ofProject] = [path.join(home, '.gemini'), path.join(agent.cwd, '.gemini')];
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? path.join(SYSTEM_FOLDER, 'settings.json');
  const [defaults = {}, user = {}, project = {}, managed = {}] = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH ?? path.join(path.dirname(system), 'system-defaults.json'),
    path.join(ofUser, 'settings.json'),
    path.join(ofProject, 'settings.json'),
    system,
  ].map((file) => asFields(parseJson(readIfReadable(file))));
  const own = [defaults, user, managed];
  const pathsIn = (layers: Fields[], key: string): string[] =>
    layers
      .flatMap((layer) => asList(layer[key]))
      .map((file) => path.resolve(agent.cwd, asText(file).replace(/^~(?=\/)/, home)));

  refuseAdminsAllows([
    path.join(SYSTEM_FOLDER, 'policies'),
    ...pathsIn([...own, project], 'adminPolicyPaths'),
  ]);
  const named = pathsIn(trusted ? [...own, project] : own, 'policyPaths');
  const policies = named.length > 0 ? named : [path.join(ofUser, 'policies')];
  const written = policies.flatMap(rulesAt);
  const extensions = namesIn(path.join(ofUser, 'extensions')).map((name) =>
    path.join(ofUser, 'extensions', name),
  );
  const below = [ofProject, ...extensions].flatMap((parent) => rulesAt(path.join(parent, 'policies')));
  const fromSettings = [...own, project].flatMap(allowedBy);

  const rule = [
    NO_SUBAGENTS,
    NO_PLAN_MODE,
    // A setting that Gemini CLI ignores, as it does an untrusted folder's, must not lift a denial.
    ...(fromSettings.length > 0 ? denialsAt(TOP_PRIORITY, written) : []),
    ...written.map(asQuestion),
    ...fromSettings.map(asQuestion),
    ...denialsAt(0, below),
    asQuestion({ toolName: [SHELL, 'write_file', 'replace', 'web_fetch', ...READERS], priority: 0 }),
  ];
  const ownMode = own.map(({ general }) => asText(asFields(general).defaultApprovalMode)).findLast(Boolean);
  const confirmed = [
    ...written.filter(({ decision }) => decision === 'ask_user').flatMap(({ toolName }) => toolName),
    ...[...own, project].flatMap(({ tools }) => asList(asFields(tools).confirmationRequired)),
  ];
  // It does not start if a folder that it may read is missing.
  mkdirSync(attachments, { recursive: true, mode: 0o700 });
  const setup: Setup = {
    args: [
      ...['--approval-mode', 'default', '--include-directories', attachments],
      ...[path.join(folder, 'policy.toml'), ...policies].flatMap((file) => ['--policy', file]),
    ],
    // In a folder that it does not trust, it starts no MCP server.
    env: trusted ? { GEMINI_CLI_TRUST_WORKSPACE: env.GEMINI_CLI_TRUST_WORKSPACE ?? 'true' } : {},
    files: { 'policy.toml': stringify({ rule }) },
    ownMode: OWN_MODES[ownMode ?? ''],
    asksAboutReads: confirmed.some((tool) => tool === '*' || READERS.includes(asText(tool))),
  };
  return sandbox ? inSandbox(setup, request, sandbox) : withGitRestored(setup, request);
}

/** The rules in a policy file, or in a folder of them. */
function rulesAt(place: string): Fields[] {
  const files = isFolder(place) ? namesIn(place).map((name) => path.join(place, name)) : [place];
  return files
    .filter((file) => file.endsWith('.toml'))
    .sort()
    .flatMap((file) => {
      try {
        return asList(parseToml(readIfReadable(file)).rule).map(asFields);
      } catch {
        throw new GenieError('unsupported', `Gemini CLI's policy ${file} is not valid TOML. Correct it.`);
      }
    });
}

function refuseAdminsAllows(places: string[]): void {
  const place = places.find((one) => rulesAt(one).some(({ decision }) => decision !== 'deny'));
  if (place === undefined) return;
  throw new GenieError(
    'unsupported',
    `The admin policy in ${place} can let Gemini CLI run calls unasked, and then no deny rule would hold. Ask your administrator to keep only "deny" rules there, or use another provider.`,
  );
}

/** The rules that Gemini CLI makes of these settings, with its priorities for them. */
function allowedBy({ tools, mcp, mcpServers }: Fields): Fields[] {
  const ofTools = (names: unknown, priority: number): Fields[] =>
    asList(names).map((name) => {
      const [, tool = '', prefix] = /^([^(]*)(?:\((.*)\))?$/s.exec(asText(name)) ?? [];
      const isShell = tool === SHELL || tool === 'ShellTool';
      return {
        toolName: isShell ? SHELL : tool,
        priority,
        ...(isShell && prefix && { commandPrefix: prefix }),
      };
    });
  const ofServers = (names: unknown[], priority: number): Fields[] =>
    names.map((mcpName) => ({ toolName: '*', mcpName, priority }));
  const trusted = Object.entries(asFields(mcpServers)).filter(([, server]) => asFields(server).trust);
  return [
    ...ofTools(asFields(tools).allowed, 300),
    ...ofTools(asFields(tools).core, 250),
    ...ofServers(
      trusted.map(([name]) => name),
      200,
    ),
    ...ofServers(asList(asFields(mcp).allowed), 100),
  ].filter(({ toolName }) => toolName !== '');
}

function denialsAt(priority: number, rules: Fields[]): Fields[] {
  return rules.filter(({ decision }) => decision === 'deny').map((rule) => ({ ...rule, priority }));
}

function asQuestion(rule: Fields): Fields {
  if (rule.decision === 'deny') return rule;
  const hasPattern = rule.argsPattern ?? rule.commandPrefix ?? rule.commandRegex;
  return hasPattern ? { ...rule, decision: QUESTION.decision } : { ...rule, ...QUESTION };
}
