export * from './agents';
export * from './cast';
export * from './model';
export { crash, isAlive } from './processes';
export { askingModel, CODEX_MODEL } from './provider-config';
export * from './sandbox';
export { waitFor } from './wait';
export * from './wishes';
