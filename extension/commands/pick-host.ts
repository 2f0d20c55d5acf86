import * as vscode from 'vscode';
import type { Request } from '../../protocol/client';
import type { HostView } from '../../protocol/hosts';
import { withoutIcons } from '../wording/inert';

/** Empty for this host. */
export interface HostChoice {
  name?: string;
  checkout?: string;
}

/** Asks only where there is another host. One that can't take the agent says why, and picking it gives the remedy. */
export async function pickHost(request: Request, title: string): Promise<HostChoice | undefined> {
  const hosts = await request('hosts/list', {});
  if (hosts.length < 2) return {};
  const items = hosts.map((host) => ({
    choice: host.self ? {} : { name: host.name, checkout: host.checkout ?? '' },
    label: `$(${host.self ? 'vm' : 'server'}) ${withoutIcons(host.name)}`,
    description: describeHost(host),
  }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: 'Select a host' }))?.choice;
}

function describeHost({ self, state, acceptRemote, checkout, agents }: HostView): string {
  if (self) return 'this machine';
  if (state === 'offline') return 'offline';
  if (!acceptRemote) return 'takes no requests';
  return checkout === null ? 'has no checkout of this repository' : `${agents} running`;
}
