import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { workspaceOf } from '../../controller/system/git/workspace';
import { SettingsReader } from '../../controller/config/settings/reader';
import { TrustStore } from '../../controller/config/settings/trust';
import { grantTrust, trustHandlers } from '../../controller/app/trust-handlers';
import { openStore, type Store } from '../../controller/system/store/store';
import { EventBus } from '../../controller/support/event-bus';
import { TeamCreator } from '../../controller/work/teams/creator';
import { Disbander } from '../../controller/work/teams/disbander';
import { teamHandlers } from '../../controller/work/teams/handlers';
import { Sandboxes } from '../../controller/state/sandboxes/sandboxes';
import { Teams } from '../../controller/state/teams/teams';
import { rescueHandlers } from '../../controller/work/teams/rescue-handlers';
import { Trash } from '../../controller/work/teams/trash';
import { WorktreeRows } from '../../controller/state/teams/worktree-rows';
import { Worktrees } from '../../controller/work/teams/worktrees';
import { geniePaths, type GeniePaths } from '../../protocol/paths';
import { Repositories } from '../rig/repositories';

export const from = (cwd: string, session?: string): any => ({ caller: { kind: 'cli', cwd, session } });
const log = { info() {}, error: (message: string, cause: unknown) => assert.fail(`${message}: ${cause}`) };

/** Teams with real git and a real database, and no agents. Each test has a home and a host of its own. */
export class TeamsFixture {
  repos!: Repositories;
  store!: Store;
  paths!: GeniePaths;
  /** The teams whose lead was started. */
  leads: string[] = [];
  private readonly trashes: Trash[] = [];

  constructor() {
    const realEnv = process.env;
    before(async () => {
      this.repos = new Repositories();
      process.env = this.repos.env;
      this.store = await openStore({
        paths: geniePaths({ GENIE_HOME: this.repos.place() }),
        url: undefined,
        log,
      });
    });
    beforeEach(() => {
      this.paths = geniePaths({ GENIE_HOME: this.repos.place("it's home") });
      mkdirSync(this.paths.home);
      this.leads = [];
    });
    after(async () => {
      await Promise.all(this.trashes.map((trash) => trash.close()));
      await this.store.close();
      process.env = realEnv;
      this.repos.remove();
    });
  }

  /** As a controller does at start. */
  async boot(overrides: object = {}, host = this.paths.home) {
    const { store, paths, repos } = this;
    const bus = new EventBus(log);
    const events: any[] = [];
    const granted: string[] = [];
    bus.subscribe((event) => events.push(event));
    const trust = await TrustStore.open(store, host);
    const settings = new SettingsReader(paths, trust);
    const membersOf = (team: string) => this.leads.filter((led) => led === team).map(() => 'team-lead');
    const worktreeRows = new WorktreeRows(store);
    const sandboxes = new Sandboxes(paths, settings);
    const teams = new Teams({
      store,
      paths,
      host,
      bus,
      log,
      settings,
      worktreeRows,
      sandboxes,
      membersOf,
      denyRulesOf: () => [],
    });
    await teams.load();
    const deps: any = {
      ...teams.deps,
      teams,
      trust,
      directory: {
        workspaceOf: ({ cwd }: any, folder = '.') => workspaceOf(path.resolve(cwd, folder)),
        agentOf: () => undefined,
      },
      workspaceOf: ({ caller }: any) => workspaceOf(caller.cwd),
      onGranted: (workspace: string) => void granted.push(workspace),
      grantTrust: (workspace: string, call: any, request: object) =>
        grantTrust(deps, workspace, call, request),
      environmentFor: async (_caller: unknown, env: object) => env,
      crew: { of: () => [], in: () => [], stop: async () => {}, dismiss: async () => {} },
      setup: { run: async () => {} },
      checkLead: async () => {},
      choicesFor: () => null,
      spawnLead: async ({ name }: any) => {
        if (!this.leads.includes(name)) this.leads.push(name);
        return { agent: { name: 'team-lead' }, message: null, warnings: [] };
      },
      ...overrides,
    };
    const trash = (deps.trash = new Trash(deps));
    this.trashes.push(trash);
    const worktrees = (deps.worktrees = new Worktrees(deps));
    const disbander = new Disbander(deps);
    const handlers = teamHandlers({ ...deps, creator: new TeamCreator(deps), disbander });
    const create = async (cwd: string, name: string, params: object = {}, session?: string) =>
      handlers['teams/create']({ name, spawn: true, env: repos.env, ...params } as any, from(cwd, session));
    const services = {
      teams,
      worktrees,
      worktreeRows,
      disbander,
      trash,
      settings,
      bus,
      ...rescueHandlers(deps),
    };
    return { ...services, events, granted, create, ...handlers, ...trustHandlers(deps) };
  }
}

export type Booted = Awaited<ReturnType<TeamsFixture['boot']>>;
