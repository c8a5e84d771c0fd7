export { activeLevel, ancestorThreadNum, barrier, critical, level, single, teamSize, threadNum } from './constructs.ts';
export { type ShareOptions, share } from './share.ts';
export { team } from './team.ts';
