// The names that one model goes by: at its maker, on Bedrock and on Vertex.

import { CONTEXT_MARK } from '../../domain/context-mark';

/** As in `us.anthropic.claude-sonnet-4-5-20250929-v1:0`, also at the end of an ARN. */
const BEDROCK_ID = /^(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+(?::\w+)*)?$/;
/** As in `claude-sonnet-4-5@20250929`, also at the end of a resource's path. */
const VERTEX_ID = /^(.+?)(?:-v\d+)?@\w+$/;

export interface ModelName {
  /** The cloud whose id this is, as the catalog calls it. */
  cloud: 'aws' | 'google' | null;
  /** Without a path or a mark of the context window. */
  id: string;
  /** The maker's own name for it. */
  plain: string;
}

export function parseModelName(model: string): ModelName {
  const id = model
    .slice(model.lastIndexOf('/') + 1)
    .toLowerCase()
    .replace(CONTEXT_MARK, '');
  const onBedrock = BEDROCK_ID.exec(id)?.[1];
  if (onBedrock) return { cloud: 'aws', id, plain: onBedrock };
  const onVertex = VERTEX_ID.exec(id)?.[1];
  return onVertex ? { cloud: 'google', id, plain: onVertex } : { cloud: null, id, plain: id };
}

/** What all of a model's names have in common. */
export function undatedName(model: string): string {
  return parseModelName(model).plain.replace(/-(?:\d{8}|\d{4}-\d\d-\d\d)$/, '');
}
