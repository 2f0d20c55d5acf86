import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { LinkButton } from './controls';

/** Opens a file in the editor. Where a page has none, paths stay text. */
export const PathOpener = createContext<((path: string) => void) | null>(null);

export function PathLink({ path, children }: { path: string; children: ComponentChildren }): VNode {
  const open = useContext(PathOpener);
  if (!open) return <>{children}</>;
  return (
    <LinkButton title={`Open ${path}`} onClick={() => open(path)}>
      {children}
    </LinkButton>
  );
}
