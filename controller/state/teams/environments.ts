import { rmSync } from 'node:fs';
import path from 'node:path';
import { environment } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import type { Team } from '../../entities/team';
import { readJson, replaceFile } from '../../support/files';
import type { Environment } from '../../support/programs';

/** The environment of whoever created each team, for its git, set-up and validation. It is in this file alone. */
export class TeamEnvironments {
  constructor(private readonly paths: GeniePaths) {}

  fileOf(team: Team): string {
    return path.join(this.paths.controller, `team-${team.id}.json`);
  }

  save(team: Team, env: Environment): void {
    replaceFile(this.fileOf(team), JSON.stringify(env));
  }

  read(team: Team): Environment | undefined {
    return environment.safeParse(readJson(this.fileOf(team))).data;
  }

  remove(team: Team): void {
    rmSync(this.fileOf(team), { force: true });
  }
}
