import path from 'node:path';
import type { Git } from '../../git/run';
import { isFolder } from '../../support/files';

export function mayLackDependencies(checkout: Git, mainCheckout: string): Promise<boolean> {
  const has = (folder: string): boolean => isFolder(path.join(folder, 'node_modules'));
  return Promise.resolve(has(mainCheckout) && !has(checkout.cwd));
}

export async function lackingDependency(
  checkout: Git,
  mainCheckout: string,
  output: string,
): Promise<{ missing: string; setup: string | null } | null> {
  const missing = /Cannot find (?:module|package) '([\w@][^']*)'/.exec(output)?.[1];
  return missing && (await mayLackDependencies(checkout, mainCheckout)) ? { missing, setup: null } : null;
}
