import { Module } from '@nestjs/common';
import { ToolsModule } from '../tools/tools.module.ts';
import { ChatController } from './chat.controller.ts';
import { ChatService } from './chat.service.ts';
import { ToolSelectionService } from './tool-selection.service.ts';

@Module({ imports: [ToolsModule], controllers: [ChatController], providers: [ChatService, ToolSelectionService] })
export class ChatModule {}
