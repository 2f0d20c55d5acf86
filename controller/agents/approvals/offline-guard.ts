// dist/guard.js <agent id> <launch> <shim pid>: stands in for a controller that did not answer.
// It applies deny rules and the sandbox to a tool call, and keeps a native message to a teammate for later.
import { readFileSync } from 'node:fs';
import { spoolCall } from '../../../protocol/hooks';
import { geniePaths } from '../../../protocol/paths';
import type { CallReply } from '../../domain/provider-signals';
import { sandboxAnswer } from '../../state/sandboxes/answer';
import { answerOffline } from '../../state/teams/native-addresses';
import { providerOf, subagentFolders } from '../../providers/providers';
import { Roles } from '../../config/roles/roles';
import { SettingsReader } from '../../config/settings/reader';
import { AgentRules } from './agent-rules';
import { objectionFromRecord } from './lone-guard';
import { objectionToPlanner } from './planner-guard';
import { objectionTo } from './policy';

function guard(agentId: string, launch: number, pid: number, body: string): void {
  const paths = geniePaths();
  // Deny rules need no trust, and trust is in the database.
  const settings = new SettingsReader(paths, { stateOf: () => 'untrusted' }, subagentFolders(process.env));
  const rules = new AgentRules(paths, settings, new Roles(settings));
  const payload: unknown = JSON.parse(body);
  const objection = objectionFromRecord(rules, agentId, payload);
  const spool = (): void => spoolCall(paths, { agentId, launch, pid, at: Date.now(), body });
  if (objection) {
    process.stdout.write(JSON.stringify(objection));
    // For the audit trail.
    spool();
    return;
  }
  const agent = rules.recordOf(agentId);
  const asked =
    agent &&
    providerOf(agent.provider)
      .readHook(payload)
      .find((event) => event.type === 'permission');
  if (asked && agent.options.planning) {
    const refusal = objectionToPlanner(agent, asked.call, rules.of(agent).deny);
    const reply: CallReply = refusal ? { type: 'deny', message: refusal.message } : { type: 'allow' };
    process.stdout.write(JSON.stringify(providerOf(agent.provider).hookOutput?.(reply, payload)));
    return;
  }
  if (asked && objectionTo(asked.call, rules.of(agent).deny, agent)) return;
  const send = agent && providerOf(agent.provider).teamChannel?.readSend(payload);
  if (send?.step === 'diverted') spool();
  const answer = send ? answerOffline(paths, agentId, send) : agent && sandboxAnswer(paths, agent, payload);
  if (answer) process.stdout.write(JSON.stringify(answer));
}

const [agentId = '', launch, pid] = process.argv.slice(2);
guard(agentId, Number(launch), Number(pid), readFileSync(0, 'utf8'));
