import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import type { Checkpoint } from '../../entities/checkpoint';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry } from '../../state/agents/registry';
import { requireTop } from '../../system/git/snapshots/repository';
import type { Snapshot, SnapshotStore } from '../../system/git/snapshots/store';
import type { Store } from '../../system/store/store';
import { draftOf, savedAs, storeNameOf } from './draft';
import { Recorder, type RecorderDependencies } from './recorder';
import { CheckpointRows } from './rows';
import { SnapshotStores } from './stores';
import { shortId } from './view';

/** A checkpoint whose files can be restored. */
export type SavedCheckpoint = Checkpoint & { snapshot: string };

const MIN_ID_LENGTH = 4;

/** The agents' checkpoints. `system/git/snapshots/restore.ts` puts one's files back. */
export class Checkpoints {
  readonly recorder: Recorder;
  readonly stores: SnapshotStores;
  private readonly rows: CheckpointRows;
  private readonly registry: AgentRegistry;

  constructor(deps: RecorderDependencies & { store: Store; paths: GeniePaths }) {
    this.registry = deps.registry;
    this.rows = new CheckpointRows(deps.store, deps.bus);
    this.stores = new SnapshotStores(deps.paths);
    this.recorder = new Recorder(deps, this.rows, this.stores);
  }

  /** Oldest first. Throws for a shell, and for a folder outside git. */
  async list(agent: Agent): Promise<Checkpoint[]> {
    if (!providerOf(agent.provider).converses) {
      throw new GenieError(
        'unsupported',
        `"${agent.name}" is a shell, which has no turns and so no checkpoints. 'genie diff ${agent.name}' shows its changes.`,
      );
    }
    const rows = await this.recorder.inTurn(agent, async () => {
      await this.recorder.catchUp(agent);
      return this.rows.of(agent);
    });
    if (rows.length === 0 && agent.status !== 'killed') requireTop(agent.cwd);
    return rows;
  }

  /** By its id, or the start of it. Throws if there is none, or if its files were not saved. */
  async find(agent: Agent, id: string): Promise<SavedCheckpoint> {
    const isNamed = (row: Checkpoint): boolean =>
      id.length >= MIN_ID_LENGTH && row.id.startsWith(id.toLowerCase());
    const [row, other] = (await this.list(agent)).filter(isNamed);
    const remedy = `'genie checkpoints ${agent.name}' lists them.`;
    if (!row)
      throw new GenieError('not_found', `"${agent.name}" has no checkpoint "${oneLine(id, 60)}". ${remedy}`);
    if (other)
      throw new GenieError(
        'ambiguous',
        `Several checkpoints of "${agent.name}" start with "${id}". ${remedy}`,
      );
    const { snapshot } = row;
    if (snapshot === null) {
      throw new GenieError(
        'invalid_state',
        `The files of checkpoint ${shortId(row)} were not saved (${row.missed ?? ''}). Choose another; ${remedy}`,
      );
    }
    this.storeOf(row).read(snapshot);
    return Object.assign(row, { snapshot });
  }

  /** The agent that has a checkpoint with this id, or this start of one. */
  async ownerOf(id: string): Promise<Agent | null> {
    const agentId = /^[\da-f-]+$/i.test(id) ? await this.rows.agentWith(id.toLowerCase()) : undefined;
    return agentId === undefined ? null : this.registry.lookUp(agentId);
  }

  /** Takes one now, for a reason such as "before a rewind". With the `id` of one that exists, gives that one. */
  take(agent: Agent, reason: string, id?: string): Promise<SavedCheckpoint> {
    return this.recorder.inTurn(agent, async () => {
      const known = id === undefined ? null : await this.rows.get(id);
      if (known?.snapshot) return Object.assign(known, { snapshot: known.snapshot });
      const draft = { ...draftOf(agent), reason, ...(id !== undefined && { id }) };
      const snapshot = await this.snapshotOf(agent);
      const row = await this.rows.add({ ...draft, ...savedAs(snapshot) });
      this.rows.announce(agent);
      return Object.assign(row, { snapshot: snapshot.id });
    });
  }

  /** The agent's checkout as it is now, for a preview. No checkpoint keeps it, so use it at once. */
  snapshotOf(agent: Agent): Promise<Snapshot> {
    return this.recorder.snapshotOf(agent);
  }

  /** The store that has a checkpoint's snapshots, or that takes an agent's. */
  storeOf(owner: Checkpoint | Agent): SnapshotStore {
    return this.stores.named('store' in owner ? owner.store : storeNameOf(owner));
  }
}
