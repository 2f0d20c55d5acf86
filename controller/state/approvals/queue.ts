import { randomUUID } from 'node:crypto';
import { IsNull, type Repository } from 'typeorm';
import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { Approval, type ApprovalOutcome, type ApprovalVerdict } from '../../entities/approval';
import type { Store } from '../../system/store/store';
import type { EventBus } from '../../support/event-bus';
import { KeyedQueue } from '../../support/serial';
import { approvalView } from './view';

export type NewApproval = Pick<Approval, 'workspace' | 'kind' | 'agentId' | 'agentName' | 'call'> &
  Partial<
    Pick<
      Approval,
      'id' | 'requesterId' | 'launch' | 'always' | 'createdAt' | 'timeoutAt' | 'defaultAction' | 'rule'
    >
  >;

const MAX_CANDIDATES = 5;

/** The approval rows, which are also the audit trail. Pending ones are held in memory too. */
export class ApprovalQueue {
  private readonly waiting = new Map<string, Approval>();
  private readonly writes = new KeyedQueue();
  private readonly rows: Repository<Approval>;

  constructor(
    store: Store,
    private readonly bus: EventBus,
    private readonly host: string,
  ) {
    this.rows = store.db.getRepository(Approval);
  }

  async load(): Promise<void> {
    const where = { host: this.host, decision: IsNull() };
    for (const row of await this.rows.find({ where, order: { createdAt: 'ASC' } }))
      this.waiting.set(row.id, row);
  }

  /** Oldest first. */
  pending(): Approval[] {
    return [...this.waiting.values()];
  }

  /** Oldest first. */
  async history(workspace: string, last?: number): Promise<Approval[]> {
    return (
      await this.rows.find({
        where: { host: this.host, workspace },
        order: { createdAt: 'DESC' },
        take: last,
      })
    ).reverse();
  }

  /** By id or prefix. A pending one is preferred, so that a short prefix stays usable as the trail grows. */
  async get(reference: string): Promise<Approval> {
    const prefix = reference.trim().toLowerCase();
    let found = prefix === '' ? [] : this.pending().filter(({ id }) => id.startsWith(prefix));
    if (found.length === 0 && /^[\da-f-]+$/.test(prefix)) {
      const query = this.rows
        .createQueryBuilder()
        .where('id::text LIKE :pattern', { pattern: `${prefix}%` })
        .andWhere({ host: this.host });
      found = await query.limit(MAX_CANDIDATES).getMany();
    }
    const [only] = found;
    if (only && found.length === 1) return only;
    const shown = oneLine(reference, 40);
    if (!only)
      throw new GenieError('not_found', `There is no approval "${shown}". 'genie approval list' shows them.`);
    const candidates = found.map(({ id }) => id);
    throw new GenieError('ambiguous', `Several approvals start with "${shown}". Give more of the id.`, {
      candidates,
    });
  }

  /** With a verdict, it only enters the audit trail. An id that is there already returns that row. */
  open(fields: NewApproval, verdict?: ApprovalOutcome): Promise<Approval> {
    const id = fields.id ?? randomUUID();
    return this.writes.run(id, async () => {
      const earlier = fields.id && (this.waiting.get(id) ?? (await this.rows.findOneBy({ id })));
      if (earlier) return earlier;
      const defaults = {
        requesterId: null,
        launch: null,
        always: [],
        createdAt: new Date(),
        timeoutAt: null,
        answer: null,
        defaultAction: 'deny' as const,
      };
      const row: Pick<Approval, keyof Approval> = {
        ...defaults,
        ...fields,
        id,
        host: this.host,
        ...outcomeOf(verdict),
        rule: verdict?.rule ?? fields.rule ?? null,
      };
      await this.rows.insert(row as Omit<Approval, 'call'>);
      if (!verdict) this.waiting.set(id, row);
      this.publish(row);
      return row;
    });
  }

  /** The first verdict wins: a later one fails, naming it. */
  decide(approval: Approval, verdict: ApprovalOutcome): Promise<void> {
    return this.writes.run(approval.id, () => {
      refuseIfDecided(approval);
      return this.amend(approval, verdict);
    });
  }

  /** Notes the verdict that is about to be carried out or, with null, that it was not. */
  async intend(approval: Approval, answer: ApprovalVerdict | null): Promise<void> {
    await this.rows.update(approval.id, { answer });
    approval.answer = answer;
  }

  /** Overwrites an outcome with what turned out to have happened. */
  async amend(approval: Approval, verdict: ApprovalOutcome): Promise<void> {
    const outcome = outcomeOf(verdict);
    await this.rows.update(approval.id, outcome);
    Object.assign(approval, outcome);
    this.waiting.delete(approval.id);
    this.publish(approval);
  }

  private publish(approval: Approval): void {
    this.bus.publish({ type: 'approval', workspace: approval.workspace, approval: approvalView(approval) });
  }
}

function outcomeOf(
  verdict?: ApprovalOutcome,
): Pick<Approval, 'decision' | 'decidedBy' | 'decidedAt' | 'reason' | 'rule'> {
  return {
    decision: verdict?.decision ?? null,
    decidedBy: verdict?.by ?? null,
    decidedAt: verdict ? new Date() : null,
    reason: verdict?.reason ?? null,
    rule: verdict?.rule ?? null,
  };
}

export function refuseIfDecided({ id, decision, decidedBy, reason, rule }: Approval): void {
  if (decision === null) return;
  const why = reason ? ` (${oneLine(reason, 200)})` : '';
  throw new GenieError(
    'already_resolved',
    `Approval ${id} was already resolved: ${decision} by ${decidedBy ?? ''}${why}. Your answer was not used.`,
    { decision, decided_by: decidedBy, reason, rule },
  );
}
