// dist/guard.js <agent id> <launch> <shim pid>: applies deny rules to a tool call when the controller did not.
import { readFileSync } from 'node:fs';
import { spoolCall } from '../../protocol/hooks';
import { geniePaths } from '../../protocol/paths';
import { providers } from '../providers/providers';
import { Roles } from '../roles/roles';
import { SettingsReader } from '../settings/reader';
import { AgentRules } from './agent-rules';
import { objectionTo } from './policy';

function guard(agentId: string, launch: number, pid: number, body: string): void {
  const paths = geniePaths();
  // Deny rules need no trust, and trust is in the database.
  const settings = new SettingsReader(paths, { stateOf: () => 'untrusted' });
  const rules = new AgentRules(paths, settings, new Roles(settings));
  const agent = rules.recordOf(agentId);
  if (!agent) return;
  const provider = providers[agent.provider];
  const call = provider.readHook(JSON.parse(body)).find((signal) => signal.type === 'tool-starting')?.call;
  const objection = call && objectionTo(call, rules.of(agent).deny, agent.cwd);
  if (!objection) return;
  process.stdout.write(JSON.stringify(provider.hookOutput(objection)));
  // For the audit trail.
  spoolCall(paths, { agentId, launch, pid, at: Date.now(), body });
}

const [agentId = '', launch, pid] = process.argv.slice(2);
guard(agentId, Number(launch), Number(pid), readFileSync(0, 'utf8'));
