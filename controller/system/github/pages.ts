import { z } from 'zod';

export const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() });

export interface Page<Node> {
  pageInfo: z.output<typeof pageInfo>;
  nodes: Node[];
}

/** GraphQL may give null for a list, and for any item of one. */
export function nodesOf<Node>(node: z.ZodType<Node>): z.ZodType<Node[]> {
  return z
    .array(node.nullable())
    .nullish()
    .transform((nodes) => (nodes ?? []).filter((each) => each !== null));
}

export function pageOf<Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> {
  return z.object({ pageInfo, nodes: nodesOf(node) });
}

/** The nodes of a GraphQL list, from its first page to its last. */
export async function allOf<Node>(
  first: Page<Node>,
  after: (cursor: string) => Promise<Page<Node>>,
): Promise<Node[]> {
  const nodes = [...first.nodes];
  for (let page = first; page.pageInfo.hasNextPage && page.pageInfo.endCursor;) {
    page = await after(page.pageInfo.endCursor);
    nodes.push(...page.nodes);
  }
  return nodes;
}
