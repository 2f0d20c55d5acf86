// What differs between the agents that speak the Agent Client Protocol.
import type { PermissionMode } from '../../../protocol/agents';
import type { Environment } from '../../support/programs';
import type { LaunchPlan, LaunchRequest, ProviderFiles } from '../provider';
import { copilotSetup } from './copilot-setup';
import { COPILOT_FILES, GEMINI_FILES, OPENCODE_FILES, OUTPUTS } from './files';
import { geminiSetup } from './gemini-setup';
import { opencodeSetup } from './opencode-setup';
import type { Dialect } from './wire';

/** What makes one launch of an agent show genie its calls. The user's own files stay as they are. */
export interface Setup extends Omit<LaunchPlan, 'session'> {
  /** Its files give the agent its identity. */
  hasIdentity?: true;
  /** The mode that the user's configuration has, where the set-up overrides that. */
  ownMode?: PermissionMode | undefined;
  asksAboutReads?: boolean;
  /** Set if only this launch has something to prove. */
  proof?: 'at-start';
  /** Lines for the shell of its sandbox, which may change the arguments. */
  shellFitting?: string;
  leftovers?: string[];
}

export interface AcpAgent {
  label: string;
  /** The program, and the arguments with which it speaks the protocol. */
  command: string[];
  installHint: string;
  signIn: string;
  testedVersions?: string;
  modelFlag?: string;
  /** It tells the tokens of every finished request, also in a turn that is cut short. */
  tellsAllTokens?: true;
  /** Its own flags that would undo the set-up. */
  clashingFlags?: RegExp;
  /** Set if its set-up can put its commands in a sandbox. */
  sandbox?: { clashingFlags: RegExp; outputs(env: Environment): string };
  dialect: Dialect;
  files?: ProviderFiles;
  setUp?: (request: LaunchRequest) => Setup;
}

export const ACP_AGENTS = {
  gemini: {
    label: 'Gemini CLI',
    command: ['gemini', '--acp'],
    installHint: 'Install it with `npm install -g @google/gemini-cli`',
    signIn: 'Run `gemini` in a terminal, and sign in there.',
    testedVersions: '~0.72.0',
    modelFlag: '--model',
    clashingFlags: /^(-[a-z]*y[a-z]*|--(yolo|approval-?mode|allowed-?tools|(admin-?)?policy))(=|$)/i,
    dialect: {
      guard: 'policy',
      isCommandInTitle: true,
      recordsCalls: true,
      tools: {
        grep_search: 'Grep',
        glob: 'Glob',
        list_directory: 'Glob',
        web_fetch: 'WebFetch',
        google_web_search: 'WebSearch',
        activate_skill: 'Skill',
        update_topic: 'Internal',
        write_todos: 'Internal',
      },
      usage: 'turn',
      updatesCountRequests: true,
      dropsCancelledPrompt: true,
    },
    sandbox: { clashingFlags: /^(-s|--sandbox)(=|$)/, outputs: OUTPUTS.gemini },
    files: GEMINI_FILES,
    setUp: geminiSetup,
  },
  opencode: {
    label: 'OpenCode',
    command: ['opencode', 'acp'],
    installHint: 'Install it with `npm install -g opencode-ai`',
    signIn: 'Run `opencode auth login` in a terminal.',
    testedVersions: '~1.19.5',
    dialect: {
      guard: 'gate',
      proof: 'at-start',
      lostRace: ['Failed query: ', 'database is locked'],
      usage: 'response',
      mcpSeparator: '_',
      unlistedCommands: ['compact'],
      tools: {
        bash: 'Bash',
        write: 'Write',
        edit: 'Edit',
        apply_patch: 'apply_patch',
        read: 'Read',
        lsp: 'Read',
        grep: 'Grep',
        glob: 'Glob',
        list: 'Glob',
        webfetch: 'WebFetch',
        websearch: 'WebSearch',
        task: 'Agent',
        skill: 'Skill',
        todowrite: 'Internal',
        invalid: 'Internal',
      },
    },
    sandbox: { clashingFlags: /^--pure(=|$)/, outputs: OUTPUTS.opencode },
    files: OPENCODE_FILES,
    setUp: opencodeSetup,
  },
  copilot: {
    label: 'Copilot CLI',
    command: ['copilot', '--acp'],
    installHint: 'Install it with `npm install -g @github/copilot`',
    signIn: 'Run `copilot login` in a terminal.',
    testedVersions: '~1.0.102',
    tellsAllTokens: true,
    modelFlag: '--model',
    dialect: {
      guard: 'gate',
      proof: 'each-prompt',
      usage: 'response',
      speaksAsModel: true,
      wrapsCommands: true,
      mcpSeparator: '-',
      tools: {
        bash: 'Bash',
        write_bash: 'Bash',
        create: 'Write',
        edit: 'Edit',
        str_replace_editor: 'Edit',
        apply_patch: 'apply_patch',
        view: 'Read',
        grep: 'Grep',
        rg: 'Grep',
        glob: 'Glob',
        web_fetch: 'WebFetch',
        web_search: 'WebSearch',
        task: 'Agent',
        skill: 'Skill',
        read_bash: 'Internal',
        stop_bash: 'Internal',
        list_bash: 'Internal',
        read_agent: 'Internal',
        write_agent: 'Internal',
        list_agents: 'Internal',
        report_intent: 'Internal',
        sql: 'Internal',
      },
    },
    // Its own denials would miss a changed command, and a later plugin could change it again.
    sandbox: { clashingFlags: /^--(sandbox|deny-tool|plugin-dir)(=|$)/, outputs: OUTPUTS.copilot },
    files: COPILOT_FILES,
    setUp: copilotSetup,
  },
} satisfies Record<string, AcpAgent>;

/** An agent from the user's settings, of which nothing is known but that it speaks the protocol. */
export function customAgent(name: string): AcpAgent {
  return {
    label: name,
    command: [],
    installHint: 'Install it',
    signIn: 'Sign in with its own program, in a terminal.',
    dialect: { guard: 'none', usage: 'turn' },
  };
}
