import type { Tracker } from '../agents/activity/tracker';
import { askPerson, type HeldCallDependencies } from '../agents/approvals/held-call';
import type { Attendance } from '../agents/approvals/attendance';
import type { PermissionDialogs } from '../agents/approvals/permission-dialogs';
import type { RuleChecker } from '../agents/approvals/rule-checker';
import type { Answer, Report } from '../agents/driver/driver';
import type { Courier } from '../agents/messages/courier';
import type { NativeSendRedirect } from '../agents/messages/native-send-redirect';
import type { Spending } from '../history/usage/spending';
import type { AgentRegistry } from '../state/agents/registry';
import type { Recorder } from '../work/checkpoints/recorder';
import type { Turns } from '../work/sessions/turns';

export interface RouterDependencies extends HeldCallDependencies {
  registry: AgentRegistry;
  tracker: Tracker;
  ruleChecker: RuleChecker;
  permissionDialogs: PermissionDialogs;
  attendance: Attendance;
  courier: Courier;
  turns: Turns;
  recorder: Pick<Recorder, 'onReport'>;
  nativeSendRedirect: NativeSendRedirect;
  spending: Pick<Spending, 'onReport'>;
}

/** Takes each report of an agent to the services that it concerns, and returns their answer. */
export function reportRouter(deps: RouterDependencies): (report: Report) => Promise<Answer> {
  const { registry, tracker, ruleChecker, permissionDialogs, courier, turns, nativeSendRedirect, spending } =
    deps;
  return async (report) => {
    const { agent, events } = report;

    // Deny rules come first: they hold whatever state the agent or the database is in.
    const starting = events.find((event) => event.type === 'tool-starting');
    const objection = starting && ruleChecker.objection(agent, starting.call);
    const isHeld = objection?.type === 'doubt' && report.waitsOnDoubt;
    const refusal = starting && isHeld ? await askPerson(deps, report, starting.call, objection) : objection;
    if (refusal) return report.reply?.(refusal);

    // No tool runs before its turn's checkpoint has the files.
    await deps.recorder.onReport(report);

    // What stays inside a sandbox is no request, and nobody hears of it.
    const permission = events.find((event) => event.type === 'permission');
    const mayBeInside = permission ? ruleChecker.isUndisputed(agent, permission.call) : starting;
    const bySandbox = mayBeInside && !report.replayed ? report.bySandbox?.() : undefined;
    if (permission && bySandbox) return bySandbox;

    // A native message counts as sent even if its sender has stopped since, so this comes before
    // the check of the launch.
    const diverted = await nativeSendRedirect.onReport(report);

    const isCurrent = (): boolean => agent.status === 'running' && agent.launch === report.launch;
    // Checked before taking the agent's lock too, because a stop holds that lock while the
    // provider makes its last reports.
    if (!isCurrent()) return diverted ?? (await spending.onReport(report)) ?? bySandbox;
    // The answer to a prompt only ever carries chat, so without chat the agent is released at once. If this
    // controller dies before it has handled the report, the screen and the transcript tell the next one the same.
    const hasNoAnswer = events.some(({ type }) => type === 'prompt') && !courier.hasPassiveChat(agent);
    if (!starting) {
      await registry.exclusive(agent, async (locked) => {
        if (hasNoAnswer) await report.release();
        if (!isCurrent()) return;
        for (const event of events) if (event.type === 'turn-ended') turns.noteReply(agent, event.reply);
        await deps.attendance.onEvents(agent, events);
        await permissionDialogs.onReport(locked, report);
        await tracker.onReport(locked, report);
        await courier.onEvents(locked, events);
      });
      // A receipt makes way for the next message.
      void courier.deliverTo(agent.id);
    }

    if (!permission) {
      const answer = diverted ?? (await spending.onReport(report));
      // A starting tool must not wait for the agent's lock.
      return answer ?? (starting || hasNoAnswer ? bySandbox : courier.carryChat(report));
    }
    const reply = await permissionDialogs.onPermission(report, permission.call);
    return reply && report.reply?.(reply);
  };
}
