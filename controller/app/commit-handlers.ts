import { GenieError } from '../../protocol/errors';
import { policyOf } from '../state/sandboxes/places';
import type { HandlersOf } from '../system/rpc/handlers';
import { signCommit } from '../system/sandbox/signer';
import type { Services } from './services';

export function commitHandlers({
  paths,
  directory,
  files,
  settings,
}: Pick<Services, 'paths' | 'directory' | 'files' | 'settings'>): HandlersOf<'commits'> {
  return {
    async 'commits/sign'({ payload }, { caller, signal }) {
      const agent = directory.agentOf(caller);
      const policy = agent?.options.sandbox ? policyOf(paths, agent.id) : undefined;
      if (!agent || !policy)
        throw new GenieError('forbidden', "Genie signs only for an agent's sandbox. Use git's own signing.");
      const [workspace, cwd] = [settings.checkouts.mainOf(agent.workspace), agent.cwd];
      const env = files.environmentOf(agent);
      const request = { policy, workspace, cwd, env, scratch: files.folderOf(agent), signal };
      return { signature: await signCommit(Buffer.from(payload, 'base64'), request) };
    },
  };
}
