import type * as vscode from 'vscode';
import type { ProviderName } from '../../protocol/agents';
import { callerEnvironment, type Request } from '../../protocol/client';
import type { ProviderView } from '../../protocol/providers';
import { providerLabel } from '../wording/agent';
import { earlierFirst } from './choices';
import { pickWithOptions, separator, type OptionRow } from './options';

export type ProviderRow = vscode.QuickPickItem & { provider?: ProviderName };

export interface ProviderQuestion {
  title: string;
  placeHolder?: string;
  /** By default, all but the shell. */
  among?: (provider: ProviderView) => boolean;
  /** These show below the installed programs. */
  options?: () => OptionRow[];
  /** The choice of an attempt that failed. */
  earlier?: ProviderName | undefined;
}

export function listProviders(request: Request): Promise<ProviderView[]> {
  return request('providers/list', { env: callerEnvironment(process.env) });
}

/** A choice without a provider leaves it to the role's profile and the settings. */
export async function pickProvider(
  request: Request,
  question: ProviderQuestion,
): Promise<{ provider?: ProviderName } | undefined> {
  const all = await listProviders(request);
  const offered = all.filter(question.among ?? (({ converses }) => converses));
  const usual = offered.find(({ isDefault }) => isDefault);
  const unset = usual && {
    label: 'Default',
    description: `${providerLabel(usual.name)}, unless the role names another`,
  };
  return pickAmong(offered, question, ({ name }) => ({ label: providerLabel(name) }), unset);
}

/** One that is not installed comes last, with how to install it. It can be picked, since another host may have it. */
export function pickAmong(
  providers: ProviderView[],
  { title, placeHolder = 'Select the program to run', options, earlier }: ProviderQuestion,
  rowOf: (provider: ProviderView) => vscode.QuickPickItem,
  unset?: ProviderRow,
): Promise<ProviderRow | undefined> {
  const installed = providers
    .filter(({ isInstalled }) => isInstalled)
    .map((view): ProviderRow => ({ ...rowOf(view), provider: view.name }));
  const missing = providers
    .filter(({ isInstalled }) => !isInstalled)
    .map((view) => ({
      ...rowOf(view),
      provider: view.name,
      description: view.installHint.replaceAll('`', ''),
    }));
  return pickWithOptions<ProviderRow>(
    () => [
      ...earlierFirst(unset ? [unset, ...installed] : installed, ({ provider }) => provider === earlier),
      ...(options ? [separator('options'), ...options()] : []),
      ...(missing.length > 0 ? [separator('not installed'), ...missing] : []),
    ],
    { title, placeHolder },
  );
}
