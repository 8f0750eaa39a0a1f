import { condaEnvironment } from './conda.mjs';

/** The folder that holds conda-forge's Node of this major version, or undefined if it cannot be had. */
export const condaNode = (major) => condaEnvironment(`node${major}`, [`nodejs=${major}`], 'node');
