CREATE TABLE "conversation_owners" (
    "subject" TEXT NOT NULL,
    "owner" TEXT NOT NULL,

    CONSTRAINT "conversation_owners_pkey" PRIMARY KEY ("subject")
);
