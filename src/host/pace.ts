export { TimeSlicer as Pace } from './time-slicer.js';
