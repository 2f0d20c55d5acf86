// Runs a query against GitHub's published schema, with GitHub's rules for pages and cost.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import {
  buildSchema,
  executeSync,
  getNamedType,
  getOperationAST,
  GraphQLError,
  isListType,
  isNonNullType,
  Kind,
  OverlappingFieldsCanBeMergedRule,
  parse,
  specifiedRules,
  validate,
  valueFromASTUntyped,
  type DocumentNode,
  type GraphQLFieldResolver,
  type GraphQLSchema,
  type SelectionSetNode,
} from 'graphql';
import { Refusal } from '../world';

const MAX_PAGE_SIZE = 100;
const MAX_NODES = 500_000;
// GitHub lets two fragments give one name different types, and gh relies on that.
const RULES = specifiedRules.filter((rule) => rule !== OverlappingFieldsCanBeMergedRule);
const ERROR_TYPES: Record<number, string> = { 403: 'FORBIDDEN', 404: 'NOT_FOUND', 422: 'UNPROCESSABLE' };

let schema: GraphQLSchema | undefined;

function publishedSchema(): GraphQLSchema {
  const file = path.join(__dirname, '../../../../node_modules/@octokit/graphql-schema/schema.graphql');
  return (schema ??= buildSchema(readFileSync(file, 'utf8'), { assumeValid: true, noLocation: true }));
}

export interface Query {
  query: string;
  variables?: Record<string, unknown> | null;
  operationName?: string;
}

/** `rootOf` gets the query's cost in points, and gives the fields of Query and Mutation. */
export function execute(sent: Query, rootOf: (cost: number) => object): { reply: object; cost: number } {
  const { query, variables, operationName } = sent;
  let document: DocumentNode;
  try {
    document = parse(query);
  } catch (error) {
    return { reply: { errors: [error] }, cost: 1 };
  }
  const invalid = validate(publishedSchema(), document, RULES);
  if (invalid.length > 0) return { reply: { errors: invalid }, cost: 1 };
  const { requests, nodes } = sizeOf(document, sent);
  if (nodes > MAX_NODES) {
    const message = `This query requests up to ${nodes} possible nodes which exceeds the maximum limit of 500,000.`;
    return { reply: { errors: [{ type: 'MAX_NODE_LIMIT_EXCEEDED', message }] }, cost: 1 };
  }
  const cost = Math.max(1, Math.round(requests / 100));
  const { data, errors } = executeSync({
    ...{ schema: publishedSchema(), document, operationName, variableValues: variables },
    ...{ rootValue: rootOf(cost), fieldResolver },
  });
  const typed = errors?.map((error) => ({
    type: error.originalError instanceof Refusal ? ERROR_TYPES[error.originalError.status] : undefined,
    ...error.toJSON(),
  }));
  return { reply: { data, errors: typed }, cost };
}

/** Every connection counts as full, once for each node that it could be asked of. */
function sizeOf(document: DocumentNode, { variables, operationName }: Query) {
  const size = { requests: 0, nodes: 0 };
  function walk(set: SelectionSetNode | undefined, parents: number): void {
    for (const each of set?.selections ?? []) {
      if (each.kind === Kind.FRAGMENT_SPREAD) {
        const fragments = document.definitions.filter((one) => one.kind === Kind.FRAGMENT_DEFINITION);
        walk(fragments.find(({ name }) => name.value === each.name.value)?.selectionSet, parents);
        continue;
      }
      const limits = each.kind === Kind.FIELD ? each.arguments : [];
      const limit = limits?.find(({ name }) => ['first', 'last'].includes(name.value));
      const count = limit ? Number(valueFromASTUntyped(limit.value, variables)) || 1 : 1;
      if (limit)
        Object.assign(size, { requests: size.requests + parents, nodes: size.nodes + parents * count });
      walk(each.selectionSet, parents * count);
    }
  }
  walk(getOperationAST(document, operationName)?.selectionSet, 1);
  return size;
}

/** A field is a value or a function of its arguments. A connection is given as an array, and is empty if left out. */
const fieldResolver: GraphQLFieldResolver<any, unknown> = (source, args, _, info) => {
  const { fieldName, parentType, returnType } = info;
  // The schema still has this field, but GitHub answers it with its reason for retiring it.
  if (fieldName === 'projectCards')
    throw new Refusal(404, parentType.getFields()[fieldName]?.deprecationReason ?? '');
  const value = typeof source[fieldName] === 'function' ? source[fieldName](args) : source[fieldName];
  if (getNamedType(returnType).name.endsWith('Connection')) return connectionOf(value ?? [], args, fieldName);
  if (value !== undefined) return value;
  if (parentType.name !== 'Query' && parentType.name !== 'Mutation' && !isNonNullType(returnType))
    return null;
  if (isNonNullType(returnType) && isListType(returnType.ofType)) return [];
  throw new GraphQLError(`The scripted GitHub does not serve ${parentType.name}.${fieldName}`);
};

/** Whatever else is on the array, such as counts, is on the connection too. */
function connectionOf(all: unknown[], { first, last, after, before }: any, name: string): object {
  const limit = first ?? last;
  if (limit > MAX_PAGE_SIZE) {
    throw new GraphQLError(
      `Requesting ${limit} records on the \`${name}\` connection exceeds the \`${first ? 'first' : 'last'}\` limit of ${MAX_PAGE_SIZE} records.`,
    );
  }
  const cursorOf = (index: number) => btoa(`cursor:${index}`);
  const indexOf = (cursor: string) => Number(atob(cursor).split(':')[1]);
  let [start, end] = [after ? indexOf(after) + 1 : 0, before ? indexOf(before) : all.length];
  if (first != null) end = Math.min(end, start + first);
  if (last != null) start = Math.max(start, end - last);
  function nodes(): unknown[] {
    if (limit != null) return all.slice(start, end);
    throw new GraphQLError(
      `You must provide a \`first\` or \`last\` value to properly paginate the \`${name}\` connection.`,
    );
  }
  const cursors = end > start && { startCursor: cursorOf(start), endCursor: cursorOf(end - 1) };
  return {
    ...all,
    nodes,
    edges: () => nodes().map((node, index) => ({ node, cursor: cursorOf(start + index) })),
    totalCount: all.length,
    pageInfo: { hasNextPage: end < all.length, hasPreviousPage: start > 0, ...cursors },
  };
}
