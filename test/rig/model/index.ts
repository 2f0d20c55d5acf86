export { startModel, type Model } from './server';
export * from './steps';
export type { Match, ModelRequest, Provider, Step, Usage } from './types';
