import { PermissionDialogs, type PermissionDialogDependencies } from './permission-dialogs';
import type { AgentRules } from './agent-rules';
import { ApprovalDecisions } from './decisions';
import { RuleChecker } from './rule-checker';
import { ApprovalQueue } from '../../state/approvals/queue';
import type { Store } from '../../system/store/store';

export interface Approvals {
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  permissionDialogs: PermissionDialogs;
  decisions: ApprovalDecisions;
}

export async function openApprovals(
  deps: Omit<PermissionDialogDependencies, 'queue' | 'ruleChecker'> & {
    store: Store;
    host: string;
    rules: AgentRules;
  },
): Promise<Approvals> {
  const { store, host, rules, registry, tracker, keyboard, mailbox, bus, clock, log } = deps;
  const queue = new ApprovalQueue(store, bus, host);
  await queue.load();
  const ruleChecker = new RuleChecker(queue, rules);
  const permissionDialogs = new PermissionDialogs({
    registry,
    tracker,
    keyboard,
    mailbox,
    bus,
    clock,
    log,
    queue,
    ruleChecker,
  });
  return {
    queue,
    ruleChecker,
    permissionDialogs,
    decisions: new ApprovalDecisions({ registry, bus, clock, log, queue, ruleChecker, permissionDialogs }),
  };
}
