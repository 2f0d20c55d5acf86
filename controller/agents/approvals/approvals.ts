import type { EventBus } from '../../support/event-bus';
import { PermissionDialogs } from './permission-dialogs';
import { Permissions, type PermissionsDependencies } from './permissions';
import { Attendance, type AttendanceDependencies } from './attendance';
import { ApprovalDecisions } from './decisions';
import { RuleChecker } from './rule-checker';
import { ApprovalQueue } from '../../state/approvals/queue';
import type { Store } from '../../system/store/store';

export interface Approvals {
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  permissions: Permissions;
  permissionDialogs: PermissionDialogs;
  decisions: ApprovalDecisions;
  attendance: Attendance;
}

export async function openApprovals(
  deps: Omit<PermissionsDependencies, 'queue' | 'ruleChecker'> &
    AttendanceDependencies & {
      store: Store;
      bus: EventBus;
      host: string;
    },
): Promise<Approvals> {
  const { store, host, rules, registry, tracker, driver, mailbox, bus, clock, log } = deps;
  const queue = new ApprovalQueue(store, bus, host);
  await queue.load();
  const attendance = new Attendance(deps);
  const ruleChecker = new RuleChecker(queue, rules, attendance);
  const permissions = new Permissions({ registry, queue, ruleChecker, tracker, driver, mailbox, clock, log });
  const permissionDialogs = new PermissionDialogs({
    registry,
    queue,
    ruleChecker,
    permissions,
    tracker,
    bus,
    clock,
    log,
  });
  return {
    queue,
    ruleChecker,
    permissions,
    permissionDialogs,
    decisions: new ApprovalDecisions({
      registry,
      bus,
      clock,
      log,
      queue,
      ruleChecker,
      permissionDialogs,
      attendance,
    }),
    attendance,
  };
}
