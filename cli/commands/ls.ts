import type { Activity, AgentStatus, AgentLine } from '../../protocol/agents';
import { hostLabel } from '../../protocol/hosts';
import type { Params } from '../../protocol/methods';
import { oneLine } from '../../protocol/text';
import { command, type Family } from '../command';
import { tellOfElsewhere } from '../elsewhere';
import type { Color, Line, Span } from '../output';
import { table } from '../table';

type Flags = Params<'agents/list'>;

const HEADINGS = ['AGENT', 'STATUS', 'PANE', 'PROVIDER', 'MODEL', 'ACTIVITY', 'TEAM'];
const DETAIL_LENGTH = 100;
const COLORS: Partial<Record<AgentStatus | Activity, Color>> = {
  failed: 'red',
  stopped: 'dim',
  suspended: 'dim',
  killed: 'dim',
  working: 'cyan',
  done: 'green',
  'needs-you': 'yellow',
};

export const register: Family = (program, session) => {
  command(program, 'ls', 'list agents and what they are doing', 'ls --team auth-fix')
    .option('--all', 'add killed agents and other workspaces')
    .option('--team <team>', "only this team's agents")
    .option('--source <name>', 'only agents spawned with this --source')
    .action(async ({ all, team, source }: Flags) => {
      const params = { all, team, source };
      if (session.out.json) {
        session.out.result(await session.request('agents/list', params), () => []);
        return;
      }
      const agents = await session.request('agents/lines', params);
      const empty =
        (team ?? source) === undefined
          ? "No agents here. Start one with 'genie spawn engineer'."
          : "No agents match. 'genie ls --all' shows every agent.";
      session.out.result(agents, () => (agents.length > 0 ? agentTable(agents) : [empty]));
      if (agents.length === 0 && (team ?? source) === undefined) await tellOfElsewhere(session, 'agents');
    });
};

export function agentTable(agents: AgentLine[]): Line[] {
  // Names are unique only within a workspace.
  const workspaces = new Map<string, string>();
  const showWorkspace = agents.some(({ host, workspace }) => {
    if (!workspaces.has(host)) workspaces.set(host, workspace);
    return workspaces.get(host) !== workspace;
  });
  const showHost = agents.some(({ remote }) => remote);
  const rows = agents.map((agent) => {
    const row = [
      agent.name,
      colored(agent.status),
      agent.pane ?? '-',
      agent.provider,
      agent.model ?? '-',
      agent.activity ? colored(agent.activity) : '-',
      agent.team ?? '(genie)',
    ];
    if (showHost) row.push(hostLabel(agent));
    if (showWorkspace) row.push(agent.workspace);
    return row;
  });
  const headings = [...HEADINGS, ...(showHost ? ['HOST'] : []), ...(showWorkspace ? ['WORKSPACE'] : [])];
  return table(headings, rows).flatMap((line, index) => {
    const { detail, offer } = agents[index - 1] ?? {};
    const notes = [detail && oneLine(detail, DETAIL_LENGTH), offer && `To go on now: ${offer}`];
    return [line, ...notes.flatMap((note): Line[] => (note ? [{ text: `  ↳ ${note}`, color: 'dim' }] : []))];
  });
}

function colored(state: AgentStatus | Activity): Span {
  const color = COLORS[state];
  return color ? { text: state, color } : state;
}
