// Finds a model's list price, or the listed model that stands in for it.
import { calcPrice, findProvider, type ModelPrice } from '@pydantic/genai-prices';
import type { Maker } from '../../domain/log-format';
import { parseModelName, undatedName } from './model-names';

export interface Listing {
  model: string;
  price: ModelPrice;
}

/** A listed model whose name is a version and at most one word, such as `claude-opus-5` or `gpt-6-astra`. */
interface Candidate extends Listing {
  family: string;
  generation: number;
}

const MAKERS: Maker[] = ['anthropic', 'openai'];
const BRANDS: Record<Maker, string> = { anthropic: 'claude', openai: 'gpt' };
const CANDIDATE_ID = /^(?:claude|gpt)(?:-([a-z]+))?-(\d+)(?:[.-]\d{1,2})?(?:-([a-z]+))?$/;
/** Older models can cost many times what any current one does. */
const GENERATIONS_COMPARED = 2;

/** A look-up in the catalog takes 0.1 ms, and a long log has a hundred thousand responses. */
const listPrices = new Map<string, ModelPrice | null>();
const standIns = new Map<string, Listing>();
const candidates = new Map<Maker, Candidate[]>();

/** A cloud's own price comes before the maker's, since Bedrock's regions cost more. */
export function listPriceOf(model: string): ModelPrice | null {
  return remembered(listPrices, model, () => {
    const { cloud, id, plain } = parseModelName(model);
    if (cloud === null) return lookUp(plain);
    // The catalog matches a cloud's ids loosely, and would take a new model for an older one of a shorter name.
    const atMaker = lookUp(plain) ?? lookUp(undatedName(model));
    if (!atMaker && makerNamedIn(plain)) return null;
    return lookUp(id, cloud) ?? atMaker;
  });
}

/**
 * The dearest model of the same family, in the same generation or else the family's latest. Without such a
 * family, the dearest of the maker's latest generation. `usualMaker` counts if the name tells of no maker.
 */
export function standInFor(model: string | null, usualMaker: Maker | undefined): Listing {
  return remembered(standIns, `${usualMaker ?? ''} ${model ?? ''}`, () => {
    const name = undatedName(model ?? '');
    const named = makerNamedIn(name);
    const maker = named ?? usualMaker;
    const listed = (maker ? [maker] : MAKERS).map(candidatesOf);
    // A word such as "mini" in another maker's name says nothing of its price. A bare "opus" is an alias.
    const words = named ? name.split(/[^a-z]+/) : [name];
    const generation = Number(/\d+/.exec(name)?.[0]);
    const kin = listed.flat().filter(({ family }) => family !== '' && words.includes(family));
    const peers = kin.filter((candidate) => candidate.generation === generation);
    if (kin.length > 0) return dearest(peers.length > 0 ? peers : latest(kin));
    return dearest(listed.flatMap((models) => latest(models)));
  });
}

/** Dollars per million tokens of one kind, in a response to a prompt of that length. */
export function rateOf(price: ModelPrice, kind: string, promptTokens: number): number | undefined {
  const rate = price[`${kind}_mtok`];
  if (typeof rate !== 'object') return rate;
  return rate.tiers.findLast((tier) => promptTokens > tier.start)?.price ?? rate.base;
}

function makerNamedIn(name: string): Maker | undefined {
  return MAKERS.find((maker) => name.includes(BRANDS[maker]));
}

function lookUp(model: string, providerId?: string): ModelPrice | null {
  const price =
    model === '' ? undefined : calcPrice({}, model, providerId ? { providerId } : {})?.model_price;
  return price?.input_mtok === undefined || price.output_mtok === undefined ? null : price;
}

function candidatesOf(maker: Maker): Candidate[] {
  return remembered(candidates, maker, () => {
    const all = (findProvider({ providerId: maker })?.models ?? []).flatMap(({ id }): Candidate[] => {
      const [, before, generation, after] = CANDIDATE_ID.exec(id) ?? [];
      const price = generation === undefined ? null : lookUp(id, maker);
      const family = before ?? after ?? '';
      return price ? [{ model: id, price, family, generation: Number(generation) }] : [];
    });
    return latest(all, GENERATIONS_COMPARED);
  });
}

function latest(models: Candidate[], generations = 1): Candidate[] {
  const newest = Math.max(...models.map(({ generation }) => generation));
  return models.filter(({ generation }) => generation > newest - generations);
}

function dearest(models: Candidate[]): Listing {
  const weigh = ({ price }: Listing): number =>
    ['input', 'output', 'cache_read'].reduce((sum, kind) => sum + (rateOf(price, kind, 0) ?? 0), 0);
  return models.reduce((best, each) => (weigh(each) > weigh(best) ? each : best));
}

function remembered<Key, Value>(memory: Map<Key, Value>, key: Key, find: () => Value): Value {
  const known = memory.get(key);
  if (known !== undefined) return known;
  const found = find();
  memory.set(key, found);
  return found;
}
