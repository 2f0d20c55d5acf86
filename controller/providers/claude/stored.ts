import path from 'node:path';
import { z } from 'zod';
import { PERMISSION_MODES } from '../../../protocol/agents';
import { namesIn } from '../../support/folders';
import { lastLineOf } from '../../support/log-file';
import type { StoredConversations } from '../stored-conversations';
import { configFolder, livingStatusFiles } from './status-file';

const LOG_NAME = /^([\da-f-]{36})\.jsonl$/;

const modeSchema = z.object({ permissionMode: z.string() });

export const claudeStored: StoredConversations = {
  logs(env) {
    const projects = path.join(configFolder({ cwd: '/' }, env), 'projects');
    return namesIn(projects).flatMap((project) =>
      namesIn(path.join(projects, project)).flatMap((name) => {
        const session = LOG_NAME.exec(name)?.[1];
        return session ? [{ session, file: path.join(projects, project, name) }] : [];
      }),
    );
  },

  subagentMark: /"isSidechain": ?true/,

  async modeOf(file) {
    const logged = await lastLineOf(file, modeSchema);
    return PERMISSION_MODES.find((mode) => mode === logged?.permissionMode);
  },

  holds(env) {
    const open = new Set(livingStatusFiles({ cwd: '/' }, env).map(({ sessionId }) => sessionId));
    return Promise.resolve((session) => (open.has(session) ? 'open' : undefined));
  },
};
