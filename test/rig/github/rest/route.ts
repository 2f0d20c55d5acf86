// A route is one of the published paths, and its reply has the published type.
import type { components, paths } from '@octokit/openapi-types';
import type { Repository, World } from '../world';

const DEFAULT_PAGE_SIZE = 30;
const MAX_PAGE_SIZE = 100;

export type Schemas = components['schemas'];
type Method = 'get' | 'post' | 'patch' | 'put';
type Json<Response> = Response extends { content: { 'application/json': infer Body } } ? Body : never;
type Success<Operation> = Operation extends { responses: infer Responses }
  ? Json<Responses[keyof Responses & (200 | 201)]>
  : never;
type Names<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | Names<Rest> : never;

/** A reply that is not JSON, or has no body. */
export class Raw {
  constructor(
    readonly status: number,
    readonly text = '',
    readonly headers: Record<string, string> = {},
  ) {}
}

export interface Call<Name extends string = string> {
  world: World;
  /** The repository that the path names. */
  repository: Repository;
  params: Record<Name, string>;
  query: URLSearchParams;
  body: any;
  /** Gives the page that was asked for, and sets the `Link` header. */
  page: <Item>(items: Item[]) => Item[];
}

export interface Route {
  method: string;
  pattern: RegExp;
  answer: (call: Call<any>) => unknown;
}

export function route<Path extends keyof paths, Verb extends Method & keyof paths[Path]>(
  method: Verb,
  path: Path,
  answer: (call: Call<Names<Path>>) => Success<paths[Path][Verb]> | Raw,
): Route {
  // A branch's name may have slashes.
  const source = path.replace(/{(\w+)}/g, (_, name: string) =>
    /^(ref|branch|basehead)$/.test(name) ? `(?<${name}>.+)` : `(?<${name}>[^/]+)`,
  );
  return { method: method.toUpperCase(), pattern: new RegExp(`^${source}$`), answer };
}

export function paged<Item>(items: Item[], url: URL): { items: Item[]; link: string } {
  const size = Math.min(Number(url.searchParams.get('per_page')) || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
  const page = Number(url.searchParams.get('page')) || 1;
  const last = Math.ceil(items.length / size);
  const targets = {
    ...(page > 1 && { prev: page - 1 }),
    ...(page < last && { next: page + 1, last }),
    ...(page > 1 && { first: 1 }),
  };
  const links = Object.entries(targets).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target.href}>; rel="${relation}"`;
  });
  return { items: items.slice((page - 1) * size, page * size), link: links.join(', ') };
}
