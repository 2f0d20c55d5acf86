// The thread on which `locateWishAside` parses one text.
import { parentPort, workerData } from 'node:worker_threads';
import { locateWish } from './parse';

parentPort?.postMessage(locateWish(workerData as string));
