import path from 'node:path';
import { z } from 'zod';
import type { Fields } from '../../../protocol/fields';
import { askProgram } from '../ask-program';
import type { Surroundings } from '../limits';
import { listAt, tableAt, valueAt } from '../settings-file';
import { workingFolder } from './layers';
import { codexHome } from './user-config';

const hookSchema = z.object({
  key: z.string(),
  enabled: z.boolean(),
  currentHash: z.string(),
  trustStatus: z.string(),
});

/** What Codex says of its configuration under some flags. */
export interface CodexReport {
  hooks: z.output<typeof hookSchema>[];
  /** The administrator's, from all their sources. */
  requirements: Fields;
  /** Why it could not list the hooks. */
  errors: string[];
}

export function askCodex(surroundings: Surroundings, flags: string[]): Promise<CodexReport> {
  const requests = [
    { id: 'start', method: 'initialize', params: { clientInfo: { name: 'genie', version: '1' } } },
    { id: 'hooks', method: 'hooks/list', params: { cwds: [workingFolder(surroundings)] } },
    { id: 'requirements', method: 'configRequirements/read' },
  ];
  const env = { ...surroundings.env };
  if (env.CODEX_HOME) env.CODEX_HOME = path.resolve(surroundings.cwd, codexHome(env));
  const answers = new Map<unknown, unknown>();
  return askProgram({ ...surroundings, env }, [...flags, 'app-server'], requests, (message) => {
    answers.set(valueAt(message, 'id'), message);
    if (!requests.every(({ id }) => answers.has(id))) return undefined;
    const [listed] = listAt(answers.get('hooks'), 'result', 'data');
    return {
      hooks: listAt(listed, 'hooks').flatMap((hook) => hookSchema.safeParse(hook).data ?? []),
      requirements: tableAt(answers.get('requirements'), 'result', 'requirements'),
      errors: [valueAt(answers.get('hooks'), 'error'), ...listAt(listed, 'errors')]
        .map((error) => valueAt(error, 'message'))
        .filter((text) => typeof text === 'string'),
    };
  });
}
