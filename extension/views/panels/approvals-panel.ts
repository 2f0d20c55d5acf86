import * as vscode from 'vscode';
import type { ApprovalView } from '../../../protocol/approvals';
import { approvalNeed } from '../../model/need';
import { failIfLost, sendVerdict } from '../../ui/answers';
import type { ApprovalsContract, ApprovalsView, Cue, Subject } from '../../webviews/contracts';
import { whoNeeds } from '../../wording/need';
import { Panel, type Handlers, type PanelDependencies } from './panel';
import { withoutInput } from './past-request';
import { changeHandlers } from './request-changes';

const HISTORY_LENGTH = 200;

export class ApprovalsPanel extends Panel<ApprovalsContract> {
  /** Newest first. */
  private decided: ApprovalView[] = [];
  private selection: Cue | null = null;

  protected readonly handlers: Handlers<ApprovalsContract> = {
    ...changeHandlers(this.deps, this.tab),
    decide: async (verdict) => {
      const { model } = this.deps;
      const pending = model.approvals.find(({ approval }) => approval.id === verdict.id);
      // The page may not have heard yet that it is decided. The controller then says how.
      const approval = pending?.approval ?? this.decided.find(({ id }) => id === verdict.id);
      const agent = model.agent(approval?.agent_id ?? '');
      const who = whoNeeds({ name: approval?.agent_name ?? 'that agent', agent, approval });
      failIfLost(await sendVerdict(this.writeTo(pending?.workspace ?? model.workspaces[0]), who, verdict));
    },
    inputOf: ({ id }) =>
      Promise.resolve(this.decided.find((approval) => approval.id === id)?.tool_input ?? {}),
    openTranscript: ({ agentId }) => vscode.commands.executeCommand('genie.openTranscript', agentId),
  };

  constructor(deps: PanelDependencies, tab: vscode.WebviewPanel, subject: Subject) {
    super(deps, tab, subject);
    this.owned.push(
      deps.connection.onEvent((event) => {
        if (event.type === 'approval') this.remember([event.approval]);
      }),
    );
  }

  /** Without an id, the page only leaves a request that no longer waits. */
  select(approvalId = ''): void {
    this.selection = { value: approvalId, count: (this.selection?.count ?? 0) + 1 };
    this.refresh();
  }

  protected title(): string {
    const { length } = this.deps.model.approvals;
    return length > 0 ? `Approvals (${length})` : 'Approvals';
  }

  protected view(): ApprovalsView {
    const { approvals, agents } = this.deps.model;
    const pending = approvals
      .map((waiting) => approvalNeed(waiting, agents))
      .sort((one, other) => one.since.localeCompare(other.since))
      .map((need) => ({
        approval: need.approval,
        who: whoNeeds(need),
        folder: need.agent?.cwd ?? need.workspace,
      }));
    return {
      pending,
      history: this.decided.map((approval) =>
        withoutInput(approval, this.deps.model.agent(approval.agent_id ?? '')?.cwd),
      ),
      selection: this.selection,
    };
  }

  protected async follow(): Promise<void> {
    const { connection, model } = this.deps;
    for (const workspace of model.workspaces)
      this.remember(await connection.from(workspace)('approvals/list', { all: true, last: HISTORY_LENGTH }));
  }

  private remember(approvals: ApprovalView[]): void {
    const byId = new Map(
      [...this.decided, ...approvals.filter(({ decision }) => decision)].map((one) => [one.id, one]),
    );
    this.decided = [...byId.values()]
      .sort((one, other) => (other.decided_at ?? '').localeCompare(one.decided_at ?? ''))
      .slice(0, HISTORY_LENGTH);
    this.refresh();
  }
}
