; The loader's protocol, and the code that both boots and every link share.
;
; The host sets LINK, BAUD and CLOCK_HZ with -D. It also writes over each operand or word that is
; marked "host", finding it by its label.
;
; The listener is the receiver's core, which stores and checks packets. The worker is code that the
; host sends first, and that runs lists of jobs. The host (rig/loading/) assembles the receiver, and
; takes every address from its labels. Numbers such as B1 are in hex.
;
; Packets
; -------
; Numbers are little-endian. A packet has two parts, each of which is B1, its bytes, and a check of
; three bytes.
;
;   Part     Before it  Fields, with their sizes in bytes
;   .......  .........  ...........................................................
;   Header   12 x FF    address 2, length 2, run 2, tag 1
;   Payload  2 x FF     length bytes, which are stored from address up as they come
;
; If both checks are right, the receiver jumps to run. It ignores a packet whose header is wrong. On
; a serial line FF is a lone start bit, so a receiver that is out of step recovers during the
; lead-in.
;
; The check is a parity byte and a 16-bit remainder, since a table-driven CRC fits neither the
; receiver's page nor the time between two bytes. They start as B1 and B1B1. For each byte of the
; part, its B1 included:
;
;   1. XOR the byte into the parity.
;   2. Shift the remainder left by one, and XOR it with 002D if a 1 fell out.
;   3. XOR the byte into the remainder.
;
; Answers
; -------
; On a serial link the receiver answers each packet with a code and the packet's tag. The host waits
; for that before it sends the next.
;
;   Code  Meaning
;   ....  ..........................
;   95    Good: stored, and run
;   5A    The payload was damaged
;   26    The memory read back wrong
;
; Each sending has a new tag, so a late answer is never taken for the current one. Taking a packet
; twice does no harm. The host greets a new receiver with a packet of one byte, for up to 3 s.
; Before the plan it may send packets of code that colours the border, to time the video.
;
; A packet takes up to 1.5 s on the wire, or on next holds up to 2048 bytes, which keeps the FIFO
; from overflowing. After a failure the limit falls to a third, but not below 64 bytes. It doubles
; after every 8 good packets. If the last answer is lost, the program has started but the host
; cannot know it, and loads again.
;
; Links
; -----
;   Link  What is particular to it
;   ....  ..........................................................................................
;   ay    AY register 14: bit 7 in, bit 3 out. There is no flow control, and the second stop bit is
;         the time to store a byte. The receiver is deaf while it answers. Bank 0 stays paged while
;         it listens, since an odd bank contends the port
;   next  The ESP UART, routed by NextReg 0B. The prescaler is chosen by the video timing in NextReg
;         11
;   uno   The host follows each byte with FF, whose only falling edge passes while the UART is deaf
;   keys  The adapter clocks the nibbles, the high one first. Packets hold up to 4096 bytes, and
;         their tags count from 1
;
; Nothing comes back on keys, so the host pauses after each packet for the longest that it can take
; to run. A bad check or a skipped tag stops the receiver, and the border's colour says why. After
; the last packet it shows green, takes any byte as "go", and starts the program once every switch
; has been open for 3 ms.
;
; Before the snapshot
; -------------------
;   When                                             Packets
;   ...............................................  ...............................................
;   On ay, a greeting is answered only if its bytes  One, at that pace, that copies a listener for
;   are 2 ms apart                                   19200 baud over the running one (swap.asm). It
;                                                    is not answered: the host changes its rate and
;                                                    greets again
;   On a Next                                        For each ROM, its 16K to 8000, and code that
;                                                    maps DivMMC out and copies it with NextReg 8C
;                                                    at D0 or E0. Then 8C = 80, B8 = 00 and BB = 40
;                                                    (next_roms.asm)
;
; The host sends both, so the command on the card does not hold them.
;
; Starting in step
; ----------------
; With the frame wire, a survey (survey.asm) first checks the length of the frame, and answers 26 if
; it is another machine's. For a tape boot it also finds which byte is on the bus at an interrupt,
; so that IM 2 needs a vector of two bytes and no table.
;
; After its last answer the receiver locks on to the interrupt (step.asm). A HALT ends 0 to 3
; T-states late, so it slips by one in each frame until R shows that the figure has wrapped to 0. It
; then waits for ENTER, which the adapter holds in the frame before frame 0, and wastes just enough
; time to end at T-state 100. With tape, this code waits in a run of equal bytes, which it restores,
; and runs in the listener's place.
;
; Jobs
; ----
; Long stretches of banks 5, 2 and 0 go straight to their place as packets. Everything else goes to
; the worker as lists of jobs. A job is a kind (1 byte), a value for port 7FFD (1), an address (2),
; a count (2), and then its data.
;
;   Kind  Job    Data         What happens
;   ....  .....  ...........  ......................................................................
;   0     END                 Ends the list. It is this one byte
;   1     COPY   count bytes  They are copied to address
;   2     FILL   1 byte       It is repeated count times. Used for runs of 16 or more
;   3     AY                  Register address & FF is set to address >> 8, and register count is
;                             left selected
;   4     CHECK  2 bytes      The words of count pages of 256 bytes must have this sum, with each
;                             carry added back in
;
; The host may cut a list after any job, so each job leaves the link working. CHECK covers every
; bank, except for the two pages in which a tape boot's receiver is running. Those rely on the
; packets' own checks.
;
; Where the receiver lives
; ------------------------
; With dot it is at 2000-2DFF, in DivMMC RAM. Port E3 cannot be read, so it finds its own bank by a
; mark before it clears CONMEM. It lets an interrupt pass before it leaves. With tape the listener
; is at BF00, or at 9F00 if that spares the snapshot's longest run of equal bytes.

LINK_AY:        equ 0
LINK_NEXT:      equ 1
LINK_UNO:       equ 2
LINK_KEYS:      equ 3

SYNC:           equ 0xB1                ; starts each part of a packet, and names the version
POLYNOMIAL:     equ 0x2D                ; x^16 + x^5 + x^3 + x^2 + 1

; Answers. The low three bits of a bad one are the border's colour on the keys link.
GOOD:           equ 0x95
DAMAGED:        equ 0x5A
BAD_MEMORY:     equ 0x26

MAGENTA:        equ 3
GREEN:          equ 4
YELLOW:         equ 6

ULA_PORT:       equ 0xFE
PAGING_PORT:    equ 0x7FFD
AY_SELECT:      equ 0xFFFD
AY_WRITE:       equ 0xBFFD
AT_REST:        equ 0x10                ; bank 0 is paged: an odd one would contend the AY's port

WORK_BYTES:     equ 0x900               ; the worker and its list of jobs

; Add the byte E to the check: its parity in D, its remainder in HL. Always 46 T. Changes AF.
ABSORB: MACRO
        add hl,hl
        sbc a,a
        and POLYNOMIAL
        xor e
        xor l
        ld l,a
        ld a,d
        xor e
        ld d,a
        ENDM

; Page the memory that packets are received under, and show that the receiver is listening.
GET_READY: MACRO
        ld bc,PAGING_PORT
        ld a,AT_REST
        out (c),a
        ld a,MAGENTA
        out (ULA_PORT),a
        ENDM

; Pop four words, each a value and the high byte of an AY port, and write them. These are the
; registers that the ay link needs until its last answer. Changes A, BC and E.
        IF LINK == LINK_AY
RESTORE_AY_T:   equ 198
        ELSE
RESTORE_AY_T:   equ 0
        ENDIF
RESTORE_AY: MACRO
        ld e,4
        pop bc
        ld a,c
        ld c,AY_SELECT & 0xFF
        out (c),a
        dec e
        jr nz,$-7
        ENDM

; Every opcode after this counts in R, so each boot says in FETCHES how many follow. Changes A.
RESTORE_I_IM_R: MACRO
        ld a,0
finish_i: equ $-1                       ; host
        ld i,a
        im 0
finish_im: equ $-1                      ; host
        ld a,0
finish_r: equ $-1                       ; host
        ld r,a
        ENDM
