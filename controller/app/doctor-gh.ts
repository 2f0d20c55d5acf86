import { z } from 'zod';
import type { DoctorCheck } from '../../protocol/methods/workspace';
import { oneLine } from '../../protocol/text';
import type { Environment } from '../support/programs';
import { addressesOf } from '../system/git/address';
import { Git } from '../system/git/run';
import { GitHubClient } from '../system/github/client';
import { GitHubFailure } from '../system/github/failure';
import { Gh } from '../system/github/gh';

const PATIENCE_MS = 10_000;
const viewerSchema = z.object({ viewer: z.object({ login: z.string() }) });

/** Whether gh is signed in to each of the workspace's hosts that it is set up for, or else to github.com. */
export async function inspectSignIn(workspace: string, env: Environment): Promise<DoctorCheck[]> {
  const gh = Gh.find('/', env);
  if (!gh) return [];
  const listed = await new Git(workspace, env).run(['remote', '-v']).catch(() => '');
  const urls = listed.split('\n').flatMap((line) => line.split(/\s+/)[1] ?? []);
  const hosts: string[] = [];
  for (const host of new Set((await addressesOf(urls, env)).map(({ host }) => host)))
    if (await gh.knows(host)) hosts.push(host);
  return Promise.all((hosts.length > 0 ? hosts : ['github.com']).map((host) => inspectHost(gh, host)));
}

async function inspectHost(gh: Gh, host: string): Promise<DoctorCheck> {
  const name = 'gh sign-in';
  const client = new GitHubClient(gh, host, undefined, AbortSignal.timeout(PATIENCE_MS));
  try {
    const { viewer } = await client.graphql('query Viewer { viewer { login } }', {}, viewerSchema);
    return { name, state: 'ok', detail: `${oneLine(viewer.login, 80)} at ${host}`, remedy: null };
  } catch (error) {
    if (!(error instanceof GitHubFailure)) throw error;
    const remedy = 'Until that is mended, genie can neither open nor follow pull requests there.';
    return { name, state: 'warning', detail: error.message, remedy };
  }
}
