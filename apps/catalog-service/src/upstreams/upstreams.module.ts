import { Module } from '@nestjs/common';
import { UpstreamLister } from './upstream.lister.ts';

@Module({
  providers: [UpstreamLister],
  exports: [UpstreamLister],
})
export class UpstreamListingModule {}
